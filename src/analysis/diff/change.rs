//! One thing that differs between two builds.

use std::borrow::Cow;

use crate::analysis::View;
use crate::analysis::findings::{Finding, Instance};
use crate::index::Index;
use crate::model::{FunctionId, Topic, named_enum};
use crate::sources::Owner;
use crate::support::symbols::{bare_name, takes_callable};

named_enum! {
    ChangeKind { Regressed = "regressed", Improved = "improved", Added = "added", Removed = "removed" }
}

pub struct Change<'a> {
    pub kind: ChangeKind,
    /// The new build, or the old one for a finding that was removed.
    pub view: &'a View<'a>,
    pub finding: &'a Finding,
    /// The context that changed.
    pub instance: &'a Instance,
    /// The old build's site that `finding` is compared with.
    pub before: Option<&'a Finding>,
    /// For a regression or an improvement, the copy of that site which `instance` is compared with.
    pub instance_before: Option<&'a Instance>,
    pub difference: Option<Difference>,
    /// Whether the change is a regression that was let pass.
    pub is_accepted: bool,
    /// The position of the regression or improvement that has the same cause, or that this likely follows from.
    pub follows: Option<usize>,
}

/// What changed about a loop, where its own verdict does not tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    /// In bits.
    Width {
        from: u16,
        to: u16,
    },
    StrideTestAdded,
    StrideTestGone,
    /// The number of checks in each round fell.
    FewerChecks {
        from: usize,
        to: usize,
    },
    /// The loop does the work of a vector loop that is gone.
    TookOver,
    /// The site was judged by the records, since one build lacks its code, and the other's code says otherwise.
    OnlyInRecords,
}

impl Difference {
    pub fn text(self) -> String {
        match self {
            Self::Width { from, to } => format!("The loop's vectors went from {from} to {to} bits"),
            Self::StrideTestAdded => "The loop's vector code now runs only if a stride has one value".to_owned(),
            Self::StrideTestGone => "The loop's vector code no longer hangs on a test of a stride".to_owned(),
            Self::FewerChecks { to: 0, .. } => "No check remains in the loop".to_owned(),
            Self::FewerChecks { from, to } => format!("The checks in the loop went from {from} to {to}"),
            Self::TookOver => "This scalar loop takes the place of a vectorized one".to_owned(),
            Self::OnlyInRecords => {
                "The records have changed, but the new machine code does not bear them out".to_owned()
            }
        }
    }
}

impl<'a> Change<'a> {
    pub(super) fn new(kind: ChangeKind, view: &'a View<'a>, finding: &'a Finding) -> Self {
        let instance = finding.lead();
        Self {
            kind,
            view,
            finding,
            instance,
            before: None,
            instance_before: None,
            difference: None,
            is_accepted: false,
            follows: None,
        }
    }

    pub fn fails_gate(&self) -> bool {
        self.kind == ChangeKind::Regressed && !self.is_accepted
    }

    pub fn label(&self) -> &'static str {
        if self.is_accepted { "accepted" } else { self.kind.as_str() }
    }

    /// What happened, in plain words.
    pub fn cause(&self) -> String {
        let own = || self.view.cause_of(self.finding, self.instance).to_text(&self.view.index);
        match self.difference {
            Some(difference @ (Difference::TookOver | Difference::OnlyInRecords)) => {
                format!("{}. {}", difference.text(), own())
            }
            Some(difference) => difference.text(),
            None => own(),
        }
    }

    pub fn advice(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self.difference {
            Some(Difference::Width { from, to }) if to < from => {
                "Compare the two builds' target flags, such as `-march` or `target-cpu`, and look for a pragma that sets a width."
            }
            Some(Difference::StrideTestAdded) => {
                "Make the stride a constant, or give each common stride a loop of its own."
            }
            _ => return self.view.advice(self.finding, self.instance),
        })
    }

    /// Whether the finding only came or went, and is a success or in a library's code. Most of any change is such.
    pub fn is_churn(&self) -> bool {
        let (index, at) = (&self.view.index, self.finding.location);
        let stands_in_library = if at.has_file() {
            index[at.file].is_external() || index.is_prebuilt(at.file)
        } else {
            is_system_function(index, self.instance.function)
        };
        self.kind > ChangeKind::Improved
            && (self.instance.is_done || stands_in_library || self.system_callee().is_some())
    }

    /// Whether one function of the standard library calls another, far from any line of the project. Which such calls
    /// are inlined changes with their number of users.
    pub(super) fn is_within_system_library(&self) -> bool {
        let index = &self.view.index;
        index[self.finding.location.file].owner == Owner::System
            && self.system_callee().is_some_and(|callee| !takes_callable(index.name(callee).full()))
    }

    fn system_callee(&self) -> Option<FunctionId> {
        let callee = self.finding.callee(&self.view.inlining).filter(|_| self.finding.topic == Topic::Inline);
        callee.filter(|&callee| is_system_function(&self.view.index, callee))
    }
}

/// GCC's records give most functions no file.
fn is_system_function(index: &Index, function: FunctionId) -> bool {
    let definition = index[function].definition;
    if definition.has_file() {
        return index[definition.file].owner == Owner::System;
    }
    let name = bare_name(index.name(function).full());
    name.starts_with("std::") || name.starts_with("__gnu_cxx::")
}
