//! The processes that descend from this one, and what they use.

use std::fs;
use std::time::Duration;

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Process {
    pub(crate) id: u32,
    parent: u32,
    pub(crate) group: u32,
    pub(crate) is_alive: bool,
    /// Its own CPU time, and that of the children that it has reaped.
    cpu: Duration,
}

/// Makes orphans children of this process, so that none drops out of the count.
pub(crate) fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).expect("Linux allows it");
}

pub(crate) fn descendants() -> Vec<Process> {
    let entries = fs::read_dir("/proc").expect("this benchmark runs on Linux").flatten();
    let mut others: Vec<_> =
        entries.filter_map(|entry| read(entry.file_name().to_str()?.parse().ok()?)).collect();
    let (mut family, mut parents) = (Vec::new(), vec![std::process::id()]);
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            parents.push(child.id);
            family.push(child);
        }
    }
    family
}

fn read(id: u32) -> Option<Process> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let number = |at: usize| fields.get(at)?.parse::<u32>().ok();
    let ticks: u32 = (11..15).map(number).sum::<Option<_>>()?;
    Some(Process {
        id,
        parent: number(1)?,
        group: number(2)?,
        is_alive: fields[0] != "Z",
        cpu: TICK * ticks,
    })
}

/// The CPU time of all descendants so far.
pub(crate) fn cpu() -> Duration {
    descendants().iter().map(|process| process.cpu).sum()
}

/// The MiB of a process, with shared pages split between those that share them.
pub(crate) fn memory(id: u32) -> f64 {
    let rollup = fs::read_to_string(format!("/proc/{id}/smaps_rollup")).unwrap_or_default();
    // Pages of files are left out: how they are split depends on what else the machine runs.
    let sizes = rollup
        .lines()
        .filter_map(|line| line.strip_prefix("Pss_Anon:").or(line.strip_prefix("Pss_Shmem:")));
    sizes.filter_map(|size| size.trim_end_matches("kB").trim().parse::<f64>().ok()).sum::<f64>()
        / 1024.0
}
