//! A finding's reason, and which of that reason's advice fits it. In advice, backticks mark code.

use super::{Cause, Finding, Instance};
use crate::analysis::Analysis;
use crate::analysis::compilers::Toolchain;
use crate::analysis::inlining::{CallSite, NOTHING_TO_DO, Observation, Outcome};
use crate::analysis::library::{CheckKind, Known, Library, is_from_runtime};
use crate::analysis::reasons::{Advice, Circumstance, Fix, Reason, Situation};
use crate::analysis::sites::CheckPosition;
use crate::model::{Detail, FunctionId, Location};
use crate::program::Architecture;

const REFUTED: &str = "Leave it as it is. The usual fix was built and run, and was of no use to this workload.";
const MOST_CALLS_SEARCHED: usize = 1000;

impl Analysis {
    /// Absent for what was done.
    pub fn reason(&self, instance: &Instance) -> Option<Reason> {
        Some(match instance.cause {
            _ if instance.is_done => return None,
            Cause::Call(site) => self.reason_of_call(&self.inlining.sites()[site as usize]),
            Cause::Loop(state) => state.obstacle?.reason,
            Cause::PragmaIgnored => Reason::PragmaIgnored,
            Cause::Clobbered { .. } | Cause::NotHoisted => Reason::Reload,
            Cause::Spills => Reason::RegisterPressure,
            Cause::Check { kind, .. } => Reason::of_check(kind),
        })
    }

    pub fn reason_of_call(&self, site: &CallSite) -> Reason {
        use Observation::*;
        match site.observation {
            TooCostly | NotWorthwhile | Deferred | StackUse | PartRemains => Reason::TooLarge,
            ColdCall => Reason::ColdCall,
            NoDefinition if site.was_not_imported(&self.index) => Reason::NotImported,
            NoDefinition => Reason::OtherUnit,
            NoInline | NoInlineCall => Reason::NoInline,
            InlinedInTwin => Reason::CodegenUnits,
            Interposable => Reason::Interposable,
            Recursive => Reason::Recursive,
            RemainsUnrecorded if self.code.original(site.caller) == site.callee => Reason::Recursive,
            Variadic | DynamicAlloca | ReturnsTwice | ComputedGoto | Uninlinable | Coroutine | NoDuplicate
            | Unsupported => Reason::Uninlinable,
            CallerNotOptimized => Reason::Level,
            Mismatch
                if Library::look_up(&self.index, site.callee) == Some(Known::Intrinsic)
                    || site.reason(&self.index).starts_with("target") =>
            {
                Reason::TargetFeature
            }
            Mismatch => Reason::Mismatch,
            Profitable | Forced | Worthwhile | Considered | InlinedUnrecorded | RemainsUnrecorded | Unknown => {
                Reason::Unknown
            }
        }
    }

    pub fn toolchain(&self, finding: &Finding, instance: &Instance) -> Toolchain {
        self.compilers.toolchain(&self.index, &self.code, instance.function, finding.location)
    }

    pub fn advice(&self, finding: &Finding, instance: &Instance) -> &'static str {
        let Some(advice) = self.chosen_advice(finding, instance) else { return NOTHING_TO_DO };
        match self.site_of(instance) {
            _ if self.trials.is_refuted(finding) => REFUTED,
            // The observation knows which construct is in the way.
            Some(site) if advice.can_be_followed() && self.reason_of_call(site) == Reason::Uninlinable => {
                site.advice(&self.index)
            }
            _ => &advice.text,
        }
    }

    /// How following the advice changes what the program computes, if it does.
    pub fn caveat(&self, finding: &Finding, instance: &Instance) -> Option<&'static str> {
        self.chosen_advice(finding, instance)?.caveat.as_deref().filter(|_| !self.trials.is_refuted(finding))
    }

    /// False where it would take an edit to a library, to generated code or to a sanitizer's handler.
    pub fn can_be_changed(&self, finding: &Finding, instance: &Instance) -> bool {
        self.chosen_advice(finding, instance).is_none_or(Advice::can_be_followed)
    }

    /// The advice, if it is to change the build and not the source.
    pub fn advice_for_build(&self, finding: &Finding) -> Option<&'static str> {
        self.chosen_advice(finding, finding.lead()).filter(|advice| advice.changes_build()).map(|advice| &*advice.text)
    }

    /// The changes that a trial compile can make, narrowest first.
    pub fn fixes(&self, finding: &Finding, instance: &Instance) -> Vec<&'static Fix> {
        let fitting = |reason: Reason| reason.guide().fixes_for(&self.situation(finding, instance)).collect();
        self.reason(instance).map(fitting).unwrap_or_default()
    }

    fn chosen_advice(&self, finding: &Finding, instance: &Instance) -> Option<&'static Advice> {
        Some(self.reason(instance)?.guide().advice_for(&self.situation(finding, instance)))
    }

    fn situation(&self, finding: &Finding, instance: &Instance) -> Situation<impl Fn(Circumstance) -> bool> {
        let toolchain = self.toolchain(finding, instance);
        let holds = move |circumstance: Circumstance| self.holds(circumstance, toolchain, finding, instance);
        Situation { compiler: toolchain.compiler, language: toolchain.language, holds }
    }

    fn holds(&self, circumstance: Circumstance, toolchain: Toolchain, finding: &Finding, instance: &Instance) -> bool {
        let callee = self.callee_of(instance);
        let known = || Library::look_up(&self.index, callee?);
        let check = if let Cause::Check { kind, position } = instance.cause { Some((kind, position)) } else { None };
        match circumstance {
            Circumstance::Level3 => toolchain.level == Some('3'),
            Circumstance::Lto => toolchain.has_lto,
            Circumstance::VectorizerOff => toolchain.is_vectorizer_off,
            Circumstance::Gpu => toolchain.is_for_gpu,
            Circumstance::Aarch64 => toolchain.architecture == Some(Architecture::Aarch64),
            Circumstance::OthersCode => self.is_others(finding.location),
            Circumstance::OthersCallee => callee.is_some_and(|callee| self.is_others_function(callee)),
            Circumstance::InLibrary => instance.trace.as_ref().is_some_and(|trace| !trace.via().is_empty()),
            Circumstance::Loop => instance.loop_state().is_some(),
            Circumstance::Requested => instance.loop_state().is_some_and(|state| state.was_requested),
            Circumstance::Growth => known() == Some(Known::Growth),
            Circumstance::Rounding => known() == Some(Known::Rounding),
            Circumstance::Effect => known() == Some(Known::Effect),
            Circumstance::CalleeElsewhere => callee.is_some_and(|callee| self.is_elsewhere(callee, instance)),
            Circumstance::Division => check.is_some_and(|(kind, _)| kind == CheckKind::Division),
            Circumstance::SeldomRun => check.is_some_and(|(_, position)| position != CheckPosition::InLoop),
            Circumstance::CallFree | Circumstance::IrregularIndex | Circumstance::InChunks => {
                instance.circumstance == Some(circumstance)
            }
            Circumstance::Inlined => {
                let definition = |function: FunctionId| self.index[function].definition;
                let home = finding.written_in(&self.index).map(definition).filter(|home| home.has_line());
                home.is_some_and(|home| home != definition(instance.function))
            }
            Circumstance::Conditional => {
                instance.remark.is_some_and(|id| self.index.type_of(id).detail == Detail::Conditional)
            }
        }
    }

    fn site_of(&self, instance: &Instance) -> Option<&CallSite> {
        if let Cause::Call(site) = instance.cause { self.inlining.sites().get(site as usize) } else { None }
    }

    fn callee_of(&self, instance: &Instance) -> Option<FunctionId> {
        let in_loop = || instance.loop_state()?.obstacle?.callee;
        self.site_of(instance).map(|site| site.callee).or_else(in_loop)
    }

    fn is_others(&self, place: Location) -> bool {
        let (index, file) = (&self.index, place.file);
        place.has_file()
            && (index[file].is_external() || index.is_prebuilt(file) || self.compilers.is_generated[file.index()])
    }

    fn is_others_function(&self, function: FunctionId) -> bool {
        let definition = self.index[function].definition;
        if definition.has_file() { self.is_others(definition) } else { is_from_runtime(&self.index, function) }
    }

    fn is_elsewhere(&self, callee: FunctionId, instance: &Instance) -> bool {
        let mut sites = self.inlining.calls_in(instance.function).take(MOST_CALLS_SEARCHED);
        let site = sites.find(|site| site.callee == callee && site.outcome != Outcome::Inlined);
        site.map_or(!self.index[callee].definition.has_line(), |site| site.observation == Observation::NoDefinition)
    }
}
