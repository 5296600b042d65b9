//! Errors and dialogs.

use cutline_core::record::{ConsoleKind, RenderLimit, RenderState};
use cutline_testkit::{Origin, Reply};

use crate::rig::{Inspect, Rig};

#[tokio::test]
async fn errors_are_recorded_with_their_place() {
    let script = "console.log('chatter'); console.error('no', 42);
        Promise.reject(new RangeError('unhandled'));
        setTimeout(() => new Worker('/worker.js'), 100);
        btoa.missing();";
    let origin = Origin::site([
        ("/", Reply::html("<script src=/app.js></script>")),
        ("/app.js", Reply::script(script)),
        ("/worker.js", Reply::script("console.error('in a worker')")),
    ])
    .await;
    let console = Rig::new().render(origin.url("/")).await.record.console;
    let told: Vec<_> = console.iter().map(|it| (it.kind, &*it.text, it.line)).collect();
    assert_eq!(
        told,
        [
            (ConsoleKind::Error, "no 42", None),
            (ConsoleKind::Exception, "Uncaught TypeError: btoa.missing is not a function", Some(4)),
            (ConsoleKind::Exception, "Uncaught (in promise) RangeError: unhandled", Some(2)),
            (ConsoleKind::Error, "in a worker", None),
        ]
    );
    assert_eq!(console[1].url, Some(origin.url("/app.js").into()));
}

#[tokio::test]
async fn values_are_told_as_the_console_shows_them() {
    let script = "console.error(null, undefined, NaN, true); throw null";
    let console = Rig::new().script(script).await.record.console;
    let told: Vec<_> = console.iter().map(|message| &*message.text).collect();
    assert_eq!(told, ["null undefined NaN true", "Uncaught null"]);
}

#[tokio::test]
async fn a_flood_of_errors_is_bounded() {
    let script = "for (let n = 0; n < 500; n++) console.error(n + 'é'.repeat(2000))";
    let console = Rig::new().script(script).await.record.console;
    assert_eq!(console.len(), 50);
    assert!(console.iter().all(|message| message.text.len() <= 1000));
}

#[tokio::test]
async fn dialogs_are_dismissed_and_endless_ones_end_the_render() {
    let rig = Rig::new();
    let rendering =
        rig.script("alert('hello'); say(`${confirm('sure?')} ${prompt('name?')}`)").await;
    assert_eq!(rendering.lines(), ["false null"]);
    let told: Vec<_> = rendering.record.console.iter().map(|message| &*message.text).collect();
    assert_eq!(told, ["alert: hello", "confirm: sure?", "prompt: name?"]);

    let rendering = rig.script("say('asked'); while (!prompt('name?'));").await;
    assert_eq!(
        (rendering.record.state, rendering.record.limit),
        (RenderState::Partial, Some(RenderLimit::Dialogs))
    );
    assert_eq!(rendering.document().text, "asked");
    assert_eq!(rig.script("say('next')").await.lines(), ["next"]);
}
