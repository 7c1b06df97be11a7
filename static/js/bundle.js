// A one-file report holds its pages packed, and shows the one that the URL names.

/** @returns {Promise<void>} */
async function openBundledPage() {
  const { page } = address();
  const packed = document.getElementById(`packed-${page.endsWith(".html") ? page : ""}`) ?? byId("packed-index.html");
  const parsed = new DOMParser().parseFromString(await unpack(packed.textContent ?? "").text(), "text/html");
  for (const link of all("a[href]", parsed)) {
    const href = link.getAttribute("href") ?? "";
    if (/^(#|[\w.+-]+\.html($|[?#]))/.test(href)) link.setAttribute("href", siteLink(href));
  }
  Object.assign(root.dataset, parsed.documentElement.dataset);
  document.title = parsed.title;
  document.body.replaceWith(parsed.body);

  // Loading afresh gives each page the clean start that it has in a folder.
  addEventListener("hashchange", () => (address().page === page ? showFragment() : location.reload()));
  showFragment();
}

/** Source pages find their own lines. */
function showFragment() {
  if (root.dataset.page !== "source") document.getElementById(address().fragment)?.scrollIntoView();
}
