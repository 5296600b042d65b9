//! What only remote hosts meet. Nothing is connected to.

use cutline_core::{Clients, pace::Ceiling};
use futures_util::FutureExt;

use super::*;

fn gate(rate: Option<f64>) -> LocalGate {
    LocalGate::new(Ceiling { connections: 2, rate }, Ceiling::LOOPBACK, Sockets::new(Some(100)))
}

/// A pass for `host` at the address that ends in `last`, if there is one at once.
fn enter(gate: &LocalGate, host: &str, last: u8, loopback: bool) -> Option<Box<dyn Pass>> {
    let ticket = Ticket {
        host,
        address: Some([192, 0, 2, last].into()),
        loopback,
        client: &Clients::built_in().get("cutline").unwrap(),
        crawl_delay: None,
        urgent: false,
        max_hold: Duration::ZERO,
    };
    tokio::task::unconstrained(gate.enter(&ticket)).now_or_never()?.ok()
}

#[tokio::test]
async fn the_names_of_one_address_share_its_connections() {
    let gate = gate(None);
    let mut open: Vec<_> =
        ["a", "b", "c", "d", "e"].iter().filter_map(|host| enter(&gate, host, 1, false)).collect();
    assert_eq!(open.len(), 4);
    assert!(enter(&gate, "e", 2, false).is_some());
    assert!(enter(&gate, "e", 1, true).is_some());
    open.pop();
    assert!(enter(&gate, "e", 1, false).is_some());
}

#[tokio::test]
async fn the_names_of_one_address_share_its_rate() {
    let gate = gate(Some(0.001));
    assert!(enter(&gate, "a", 1, false).is_some());
    assert!(enter(&gate, "b", 1, false).is_none());
    assert!(enter(&gate, "c", 2, false).is_some());
}

#[tokio::test]
async fn old_hosts_are_forgotten_unless_they_are_busy_or_held() {
    let gate = gate(None);
    let _busy = enter(&gate, "busy", 1, true);
    enter(&gate, "held", 1, true).unwrap().finish(Outcome::Refused(Some(Duration::from_secs(600))));
    let mut state = HostState::default();
    state.loopback = true;
    for n in 0..51_000 {
        state.host = n.to_string();
        gate.restore(&state);
    }
    let hosts: Vec<String> = gate.states().into_iter().map(|state| state.host).collect();
    assert_eq!(hosts.len(), 50_000);
    assert_eq!(
        ["busy", "held", "0"].map(|host| hosts.iter().any(|known| known == host)),
        [true, true, false]
    );
}
