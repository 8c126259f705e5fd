//! Quick fixes, and the passes that would change the shader under the cursor.
//!
//! ```text
//! 32 %2 = mov %1           copy_prop: 1 fewer instruction
//! 32 %3 = iadd %2, %2      32 %3 = iadd %1, %1
//! ```

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use nir_passes::{Options, PASSES, Pass, Refusal, Trials};

use super::edits::{self, Edit};
pub(crate) use super::fixes::quick_fixes;
use super::passes;
use super::view::lines_of;
use crate::cancel::{Cancel, Cancelled};
use crate::document::Shader;

/// A pass that changes something.
#[derive(Clone, Debug)]
pub(crate) struct PassAction {
    pub(crate) pass: &'static Pass,
    /// "12 fewer instructions"
    pub(crate) effect: String,
    /// The lines of the shader that it is limited to.
    pub(crate) selection: Option<Range<u32>>,
}

impl PassAction {
    pub(crate) fn title(&self) -> String {
        format!(
            "{}{}: {}",
            self.pass.name,
            if self.selection.is_some() { " on the selection" } else { "" },
            self.effect
        )
    }
}

/// The passes that change the shader: first those that change just the lines of `range`, unless that is empty.
pub(crate) fn pass_actions(
    shader: &Shader,
    range: Range<usize>,
    options: &Options,
    cancel: &Cancel,
) -> Result<Result<Vec<PassAction>, Refusal>, Cancelled> {
    if let Err(refusal) = passes::require_valid(shader) {
        return Ok(Err(refusal));
    }
    let (mut on_selection, mut on_shader) = (Vec::new(), Vec::new());
    let trials = Trials::on(shader.ir());
    for (pass, effect) in effects(shader, options, cancel)? {
        cancel.check()?;
        let Ok(Some(effect)) = effect else { continue };
        on_shader.push(PassAction { pass, effect, selection: None });
        if pass.is_local && !range.is_empty() {
            let selection = Some(lines_of(shader, &range));
            let effect = effect_of(shader, &trials, pass, options, selection.clone()).ok().flatten();
            on_selection.extend(effect.map(|effect| PassAction { pass, effect, selection }));
        }
    }
    on_selection.append(&mut on_shader);
    Ok(Ok(on_selection))
}

/// What each pass does to the whole shader.
pub(crate) fn effects(
    shader: &Shader,
    options: &Options,
    cancel: &Cancel,
) -> Result<Vec<(&'static Pass, Effect)>, Cancelled> {
    let (known, validity) = (shader.memo::<Effects>().with(options), passes::require_valid(shader));
    let trials = Trials::on(shader.ir());
    let effect = |pass| validity.clone().and_then(|()| effect_of(shader, &trials, pass, options, None));
    let effects = PASSES.iter().zip(known.iter());
    effects.map(|(pass, known)| cancel.check().map(|()| (pass, known.get_or_init(|| effect(pass)).clone()))).collect()
}

pub(crate) fn edits_of_pass(
    shader: &Shader,
    pass: &Pass,
    options: &Options,
    selection: Option<Range<u32>>,
) -> Result<Vec<Edit>, Refusal> {
    Ok(edits::between(
        shader.source.text(),
        &passes::apply(shader, &[pass], options, selection, &mut Vec::new())?,
        shader.start,
    ))
}

fn effect_of(
    shader: &Shader,
    trials: &Trials,
    pass: &Pass,
    options: &Options,
    selection: Option<Range<u32>>,
) -> Effect {
    let mut assumptions = Vec::new();
    let Some(changed) = trials.apply(pass, options, selection, &mut assumptions)? else { return Ok(None) };
    // A pass can change what the text doesn't show, such as which constant a literal index stands for.
    let is_visible = changed.instruction_count() != shader.ir().instruction_count()
        || shader.source.print(&changed) != shader.source.text();
    Ok(is_visible.then(|| passes::describe_effect(shader.ir(), &changed) + &passes::describe_assumptions(&assumptions)))
}

/// What each of [`PASSES`] does to a whole shader, as far as that has been tried with the latest options.
#[derive(Default)]
struct Effects(Mutex<Option<(Options, EffectOfEach)>>);

type EffectOfEach = Arc<[OnceLock<Effect>]>;

/// In words, or `None` if the pass changes nothing.
type Effect = Result<Option<String>, Refusal>;

impl Effects {
    fn with(&self, options: &Options) -> EffectOfEach {
        let mut known = crate::lock(&self.0);
        known.take_if(|(used, _)| used != options);
        known.get_or_insert_with(|| (options.clone(), PASSES.iter().map(|_| OnceLock::new()).collect())).1.clone()
    }
}
