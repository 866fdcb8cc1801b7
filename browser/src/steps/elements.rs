//! Steps that act on elements.

use std::cell::RefCell;
use std::rc::Rc;

use haibun_core::{Arg, Context, Name, Result, Statement, Steps, Word, secret};
use haibun_systems::Filled;

use crate::WebPlaywright;
use crate::devtools::Fields;
use crate::page::{Command, Page};
use crate::target::Target;

pub(super) fn add(steps: &mut Steps<WebPlaywright>) {
    steps.step("click {target}", click).about("Clicks an element, once it is visible, still, enabled and not covered.");
    for phrase in ["click invisible {target}", "click {target} with force", "click invisible {target} with force"] {
        steps.step(phrase, force_click).action("click").about("Clicks an element, even if it is hidden or covered.");
    }
    steps.step("click {target} by {method}", click_by).action("clickBy");
    steps.about("Clicks what has this alt text, label, placeholder, role, test id, title or text.");
    for phrase in ["hover over {target}", "hover {target}"] {
        steps.step(phrase, hover).about("Moves the mouse onto an element, once it could be clicked.");
    }
    steps.step("input {what} for {field}", input).action("inputVariable").about("Replaces the content of a field.");
    steps
        .step("select {option} for {field}", select)
        .action("selectionOption")
        .about("Chooses an option by its label.");
    steps.step("press {key}", press).about("Presses a key or a chord, such as Enter or Control+a.");
    steps.step("type {text}", type_text).action("type").about("Types, key by key, wherever the focus is.");
    steps.step("blur {what}", blur).about("Takes the focus away from an element.");
    steps.compound("in {container}, {what}", within).action("inElement");
    steps.about("Runs a step on only what is inside the element that a selector finds.");
    steps.step("save text from {element} to {where}", save_text).action("saveTextFrom");
    steps.about("Puts the text or value of the element that a selector finds in a variable.");
}

async fn click(cx: Context, target: Filled) -> Result {
    Page::to_act(&cx).await?.click(Target::of(&target), false).await
}

async fn force_click(cx: Context, target: Filled) -> Result {
    Page::to_act(&cx).await?.click(Target::of(&target), true).await
}

async fn click_by(cx: Context, target: Arg, method: Name) -> Result {
    let target = Target::by(&method, &Filled::of(&cx, &target, target.value_or_text()?)?)?;
    Page::to_act(&cx).await?.click(target, false).await
}

async fn hover(cx: Context, target: Filled) -> Result {
    Page::to_act(&cx).await?.hover(Target::of(&target)).await
}

async fn input(cx: Context, text: Filled, field: Arg) -> Result {
    let target = field.value().and_then(|value| Filled::of(&cx, &field, value));
    // The field itself may never show, to say what it is.
    if secret::is_secret_name(field.as_written()) || target.as_ref().is_ok_and(|name| secret::is_secret_name(name)) {
        cx.mark_secret(&text);
    }
    let fill = Command::new("fill").on(Target::of(&*target?)).with(&text);
    Page::to_act(&cx).await?.change(fill).await
}

async fn select(cx: Context, option: Filled, field: Filled) -> Result {
    Page::to_act(&cx).await?.change(Command::new("choose").on(Target::of(&field)).with(&option)).await
}

async fn press(cx: Context, chord: Word) -> Result {
    Page::to_act(&cx).await?.press(&chord).await
}

async fn type_text(cx: Context, text: Filled) -> Result {
    Page::to_act(&cx).await?.type_text(&text).await
}

async fn blur(cx: Context, target: Filled) -> Result {
    Page::to_act(&cx).await?.change(Command::new("blur").on(Target::of(&target))).await
}

async fn within(cx: Context, container: Filled, statement: Statement) -> Result {
    /// Leaves the container even if the step is cancelled.
    struct Inside(Rc<RefCell<Vec<Target>>>);
    impl Drop for Inside {
        fn drop(&mut self) {
            self.0.borrow_mut().pop();
        }
    }
    let inside = Inside(cx.stepper::<WebPlaywright>().await?.within.clone());
    inside.0.borrow_mut().push(Target::selector(&container));
    statement.run().await
}

async fn save_text(cx: Context, element: Filled, variable: Name) -> Result {
    let text = Page::to_check(&cx).await?.run(Command::new("read").on(Target::selector(&element))).await?;
    cx.set(variable.0, text.text("").to_owned())
}
