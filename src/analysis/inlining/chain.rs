//! The way from a function down to a call that was inlined into it, through what had been inlined before.

use super::Site;
use crate::index::Index;
use crate::model::{Arg, FunctionId, Location, Text};

/// One call on the way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub callee: FunctionId,
    pub location: Location,
}

/// The calls from `site.caller` down to `site.callee`, outermost first.
pub fn steps_to(index: &Index, site: &Site) -> Vec<Step> {
    let frames = frames(index, site);
    let mut steps = Vec::with_capacity(frames.len().max(1));
    // Frames are innermost first, and each holds the place where it calls the one before.
    for pair in frames.windows(2).rev() {
        steps.extend(pair[0].0.map(|callee| Step { callee, location: pair[1].1 }));
    }
    steps.push(Step { callee: site.callee, location: site.location });
    steps
}

fn frames(index: &Index, site: &Site) -> Vec<(Option<FunctionId>, Location)> {
    let remark = &index[site.remark];
    let function = |arg: &Arg| index.functions().resolve(arg.value, &[arg.location.file, site.location.file]);
    let mut frames = Vec::new();
    let mut args = index.args(remark);
    while let Some(arg) = args.next() {
        if arg.key == Text::FRAME {
            frames.push((function(arg), arg.location));
        } else if arg.key == Text::STRING && matches!(arg.value, Text::AT_CALLSITE | Text::FRAME_SEPARATOR) {
            let frame = args.next().and_then(function);
            frames.push((frame, frame.map_or(Location::NONE, |frame| index[frame].definition)));
        } else if let Some((_, location)) = frames.last_mut().filter(|frame| frame.1.has_file()) {
            let number = || index[arg.value].parse::<u32>().unwrap_or(0);
            match arg.key {
                // LLVM gives an offset from the function's first line, which wraps when it is negative.
                Text::LINE => location.line = location.line.wrapping_add(number()),
                Text::COLUMN => location.column = number(),
                _ => {}
            }
        }
    }
    frames
}
