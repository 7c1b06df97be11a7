//! The small mark that tells what became of a loop.

use askama::Template;
use itertools::Itertools;

use crate::analysis::findings::{Form, LoopState};

#[derive(Template, Hash)]
#[template(path = "parts/loop-mark.html", whitespace = "suppress")]
pub struct LoopMark {
    class: &'static str,
    label: String,
    title: String,
}

impl askama::filters::HtmlSafe for LoopMark {}

impl LoopMark {
    /// For all copies of the loops on one line.
    pub fn of<'a>(states: impl Iterator<Item = &'a LoopState>) -> Option<Self> {
        let forms: Vec<_> = states.map(|state| (state.form, state.vector_bits)).sorted().dedup().collect();
        let has = |wanted: Form| forms.iter().any(|(form, _)| *form == wanted);
        let widest = forms.iter().filter_map(|(_, bits)| *bits).max();
        let (class, label) = match forms.first()?.0 {
            Form::Scalar if has(Form::Vector) => ("mixed", "mixed".to_owned()),
            Form::Scalar => ("scalar", "scalar".to_owned()),
            Form::Vector => ("vector", widest.map_or("vector".to_owned(), |bits| format!("vec {bits}"))),
            Form::Call => ("other", "call".to_owned()),
            Form::Gone if widest.is_some() => ("vector", "unrolled".to_owned()),
            Form::Gone => ("other", "no loop".to_owned()),
        };
        let told = forms.iter().map(|&(form, bits)| in_words(form, bits)).join("; elsewhere ");
        Some(Self { class, label, title: format!("This loop is {told}") })
    }
}

fn in_words(form: Form, bits: Option<u16>) -> String {
    match (form, bits) {
        (Form::Scalar, _) => "scalar: one value at a time".to_owned(),
        (Form::Vector, Some(bits)) => format!("vector code: {bits} bits at a time"),
        (Form::Vector, None) => "vector code".to_owned(),
        (Form::Call, _) => "a call of memset, memcpy or the like".to_owned(),
        (Form::Gone, Some(bits)) => format!("unrolled into vector code: {bits} bits at a time"),
        (Form::Gone, None) => "unrolled or removed".to_owned(),
    }
}
