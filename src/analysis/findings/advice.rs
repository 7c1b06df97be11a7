//! A finding's reason, and which of that reason's advice fits it. In advice, backticks mark code.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Cause, Finding, Instance};
use crate::analysis::Analysis;
use crate::analysis::compilers::Toolchain;
use crate::analysis::inlining::{CallSite, NOTHING_TO_DO, Observation};
use crate::analysis::library::{Known, Library, is_from_runtime};
use crate::analysis::reasons::{Advice, Circumstance, Fix, ObstacleKind, Outlook, Reason, Situation, caution_for};
use crate::analysis::sites::CheckPosition;
use crate::analysis::trials::Trial;
use crate::model::{Detail, FunctionId, Location};

const USELESS: &str = "Leave it as it is. The usual fix was built and run, and was of no use to this workload.";
const NO_EFFECT: &str = "The usual fix was compiled, and does not mend it here. Read the compiler's remarks at this \
    place, and take statements out until the obstacle goes.";
/// A call costs about a dozen instructions, which is little beside a callee with more than this many.
const LARGEST_SMALL_CALLEE: u64 = 80;

/// One reason of an instance, with the obstacle and the callee that its advice depends on.
#[derive(Clone, Copy)]
struct DetailedReason {
    reason: Reason,
    kind: Option<ObstacleKind>,
    callee: Option<FunctionId>,
}

impl Analysis {
    /// Absent for what was done.
    pub fn reason(&self, instance: &Instance) -> Option<Reason> {
        self.reasons(instance).next()
    }

    /// The decisive reason comes first.
    pub fn reasons(&self, instance: &Instance) -> impl Iterator<Item = Reason> {
        self.detailed_reasons(instance).map(|detailed| detailed.reason)
    }

    fn detailed_reasons(&self, instance: &Instance) -> impl Iterator<Item = DetailedReason> {
        let plain = |reason: Reason| DetailedReason { reason, kind: None, callee: None };
        let of_kind = |kind: ObstacleKind, callee| DetailedReason { reason: kind.reason(), kind: Some(kind), callee };
        let own = match instance.cause {
            _ if instance.is_done || !instance.obstacles().is_empty() => None,
            Cause::Call(site) => {
                let site = &self.inlining.sites()[site as usize];
                Some(DetailedReason { callee: Some(site.callee), ..plain(self.reason_of_call(site)) })
            }
            Cause::Loop(_) => None,
            Cause::PragmaIgnored => Some(plain(Reason::PragmaIgnored)),
            Cause::Clobbered { .. } | Cause::NotHoisted => Some(plain(Reason::Reload)),
            Cause::Spills => Some(plain(Reason::RegisterPressure)),
            Cause::Check { kind, .. } => Some(of_kind(ObstacleKind::of_check(kind), None)),
        };
        own.into_iter().chain(instance.obstacles().iter().map(move |it| of_kind(it.kind, it.callee)))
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

    pub fn advice(&self, finding: &Finding, instance: &Instance) -> Cow<'static, str> {
        let all = self.chosen_advice(finding, instance);
        match (&all[..], self.site_of(instance)) {
            ([], _) => NOTHING_TO_DO.into(),
            _ if self.trials.is_refuted(finding) => USELESS.into(),
            _ if self.has_no_effect(finding, &all) => match self.trials.mending(finding) {
                Some(trial) => format!("Use {}. The usual fix does not mend it here.", trial.change).into(),
                None => NO_EFFECT.into(),
            },
            // The observation knows which construct is in the way.
            ([only], Some(site)) if only.can_be_followed() && self.reason_of_call(site) == Reason::Uninlinable => {
                site.advice(&self.index).into()
            }
            ([only], _) => only.text.as_str().into(),
            _ => all.iter().map(|advice| &advice.text).join(" Also: ").into(),
        }
    }

    /// How following the advice changes what the program computes, if it does.
    pub fn caveat(&self, finding: &Finding, instance: &Instance) -> Option<String> {
        if self.trials.is_refuted(finding) {
            return None;
        }
        let all = self.chosen_advice(finding, instance);
        if self.has_no_effect(finding, &all) {
            return self.trials.mending(finding)?.caveat.clone();
        }
        let flags = all.iter().flat_map(|advice| &advice.flags).collect_vec();
        caution_for(all.iter().filter_map(|it| it.caveat.as_deref()), &flags)
    }

    /// False where it would take an edit to a library, to generated code or to a sanitizer's handler.
    pub fn can_be_changed(&self, finding: &Finding, instance: &Instance) -> bool {
        self.chosen_advice(finding, instance).first().is_none_or(|advice| advice.can_be_followed())
    }

    /// The first advice, if it is to change the build and nothing in the source has to change with it.
    pub fn advice_for_build(&self, finding: &Finding) -> Option<&'static str> {
        let all = self.chosen_advice(finding, finding.lead());
        all.first().filter(|_| all.iter().all(|advice| advice.changes_build())).map(|advice| &*advice.text)
    }

    pub fn advised_flags(&self, finding: &Finding, instance: &Instance) -> Vec<&'static String> {
        self.chosen_advice(finding, instance).into_iter().flat_map(|advice| &advice.flags).unique().collect()
    }

    /// The changes that a trial compile can make for the decisive reason, narrowest first.
    pub fn fixes(&self, finding: &Finding, instance: &Instance) -> Vec<&'static Fix> {
        let fitting =
            |it: DetailedReason| it.reason.guide().fixes_for(&self.situation(finding, instance, it)).collect();
        self.detailed_reasons(instance).next().map(fitting).unwrap_or_default()
    }

    pub fn is_large(&self, callee: FunctionId) -> bool {
        self.size(callee).instructions > Some(LARGEST_SMALL_CALLEE)
    }

    /// The advice for the decisive reason, and for each other one that is worth mending along with it.
    fn chosen_advice(&self, finding: &Finding, instance: &Instance) -> Vec<&'static Advice> {
        let outlook = |detailed: &DetailedReason| detailed.kind.map_or(Outlook::Hard, ObstacleKind::outlook);
        let first = self.detailed_reasons(instance).next().as_ref().map(outlook);
        let stays_scalar = self.detailed_reasons(instance).any(|detailed| outlook(&detailed) == Outlook::Hard);
        let is_worth_it = |detailed: &DetailedReason| match (first, outlook(detailed)) {
            (Some(Outlook::Reshaping), _) => false,
            (_, Outlook::Costly | Outlook::Reshaping) => true,
            (Some(Outlook::Hard), _) => false,
            (Some(Outlook::Costly), _) => !stays_scalar,
            _ => true,
        };
        let advice =
            |detailed: DetailedReason| detailed.reason.guide().advice_for(&self.situation(finding, instance, detailed));
        let further =
            self.detailed_reasons(instance).skip(1).filter(is_worth_it).map(advice).filter(|it| it.can_be_followed());
        self.detailed_reasons(instance).take(1).map(advice).chain(further).collect()
    }

    /// Whether a trial made all of the advice's changes and no other, and the miss stayed.
    fn has_no_effect(&self, finding: &Finding, all: &[&Advice]) -> bool {
        let is_advised = |trial: &Trial| trial.fixes.iter().map(Some).eq(all.iter().map(|it| it.fix.as_ref()));
        self.trials.without_effect(finding).any(is_advised)
    }

    fn situation(
        &self,
        finding: &Finding,
        instance: &Instance,
        detailed: DetailedReason,
    ) -> Situation<impl Fn(Circumstance) -> bool> {
        let toolchain = self.toolchain(finding, instance);
        let holds = move |circumstance: Circumstance| self.holds(circumstance, toolchain, finding, instance, detailed);
        let Toolchain { compiler, language, settings, .. } = toolchain;
        Situation { compiler, language, platform: settings.platform, holds }
    }

    fn holds(
        &self,
        wanted: Circumstance,
        toolchain: Toolchain,
        finding: &Finding,
        instance: &Instance,
        detailed: DetailedReason,
    ) -> bool {
        let (settings, callee) = (toolchain.settings, detailed.callee);
        match wanted {
            Circumstance::Obstacle(kind) => detailed.kind == Some(kind),
            Circumstance::Level3 => settings.level == Some('3'),
            Circumstance::Level2 => settings.level == Some('2'),
            Circumstance::Lto => settings.has_lto,
            Circumstance::VectorizerOff => settings.is_vectorizer_off,
            Circumstance::Avx2 => settings.has_avx2,
            Circumstance::Gpu => toolchain.is_for_gpu,
            Circumstance::VectorizerUnasked => toolchain.leaves_vectorizer_out(),
            Circumstance::X86 | Circumstance::Glibc => settings.platform.has(wanted),
            Circumstance::UnsafeAllowed => self.compilers.allows_unsafe[finding.location.file.index()],
            Circumstance::OthersCode => self.is_others(finding.location),
            Circumstance::OthersCallee => callee.is_some_and(|callee| self.is_others_function(callee)),
            Circumstance::InLibrary => instance.trace.as_ref().is_some_and(|trace| !trace.via().is_empty()),
            Circumstance::Loop => instance.loop_state().is_some(),
            Circumstance::Requested => instance.loop_state().is_some_and(|state| state.was_requested),
            Circumstance::UnfitForOpenmp => instance.loop_state().is_some_and(|state| !state.fits_openmp),
            Circumstance::CalleeElsewhere => callee.is_some_and(|callee| self.is_elsewhere(callee, finding, instance)),
            Circumstance::LargeCallee => callee.is_some_and(|callee| self.is_large(callee)),
            Circumstance::SeldomRun => {
                matches!(instance.cause, Cause::Check { position, .. } if position != CheckPosition::InLoop)
            }
            Circumstance::CallFree | Circumstance::IrregularIndex | Circumstance::InChunks => {
                instance.circumstance == Some(wanted)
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

    fn is_others(&self, place: Location) -> bool {
        let (index, file) = (&self.index, place.file);
        place.has_file()
            && (index[file].is_external() || index.is_prebuilt(file) || self.compilers.is_generated[file.index()])
    }

    fn is_others_function(&self, function: FunctionId) -> bool {
        let definition = self.index[function].definition;
        if definition.has_file() { self.is_others(definition) } else { is_from_runtime(&self.index, function) }
    }

    /// Link-time optimization sees a body in another unit, but no attribute in the source would.
    fn is_elsewhere(&self, callee: FunctionId, finding: &Finding, instance: &Instance) -> bool {
        let (index, definition) = (&self.index, self.index[callee].definition);
        let own_files = [finding.location.file, index[instance.function].definition.file];
        let is_in_other_unit =
            definition.has_line() && index[definition.file].is_unit() && !own_files.contains(&definition.file);
        let site = self.inlining.refusal_in(instance.function, callee);
        is_in_other_unit || site.map_or(!definition.has_line(), |site| site.observation == Observation::NoDefinition)
    }
}
