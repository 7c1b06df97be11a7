// A one-file report holds its pages packed, and shows the one that the URL names. With `--packed`, each file holds one.

/**
 * @param {Element} packed
 * @returns {Promise<void>}
 */
async function showPackedPage(packed) {
  const parsed = new DOMParser().parseFromString(await unpack(packed.textContent ?? "").text(), "text/html");
  Object.assign(root.dataset, parsed.documentElement.dataset);
  document.title = parsed.title;
  document.body.replaceWith(parsed.body);
}

/** @returns {Promise<boolean>} False where the file is not whole, which the page then says. */
async function unpackPage() {
  const notice = document.getElementById("packed-start") ?? document.body;
  if (!document.getElementById("packed-end")) {
    notice.textContent = "This file was cut short, perhaps by a download or a mail program. Get it again.";
    return false;
  }
  // The body is about to be replaced.
  document.head.append(...all("body > style, body > script[id]"));
  try {
    await (isBundle ? openBundledPage() : showPackedPage(byId("packed-page")));
    return true;
  } catch {
    document.body.replaceChildren(make("p", { class: "notice" }, "This file is damaged. Get it again."));
    return false;
  }
}

/** @returns {Promise<void>} */
async function openBundledPage() {
  const { page } = address();
  const packed = document.getElementById(`packed-${page.endsWith(".html") ? page : ""}`);
  await showPackedPage(packed ?? byId("packed-index.html"));
  if (packed) return;

  // A file that has become shorter has lost its last parts, but the line may be in another.
  const firstPart = page.replace(/\.part\d+\.html$/, ".html");
  const hint = document.getElementById(`packed-${firstPart}`) && firstPart !== page;
  const link = hint && make("a", { href: siteLink(firstPart) }, `Open ${firstPart}`);
  currentAddress = "index.html";
  writeHistory(null, "replace");
  notify("address", `This report has no page called ${page}, so this is the overview. `, link);
}
