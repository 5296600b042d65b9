//! Address ranges, in the JSON form in which Google publishes them.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;

/// A set of addresses.
#[derive(Debug, Clone, Default)]
pub struct Ranges {
    /// In order, and none overlaps another.
    networks: Vec<IpNet>,
}

/// Why a file gives no [`Ranges`].
#[derive(Debug, thiserror::Error)]
#[error("it is not a list of IP ranges such as Google's common-crawlers.json: {0}")]
pub struct RangesError(String);

#[derive(Deserialize)]
struct File {
    prefixes: Vec<Prefix>,
}

#[derive(Deserialize)]
struct Prefix {
    #[serde(rename = "ipv4Prefix", alias = "ipv6Prefix")]
    network: IpNet,
}

impl Ranges {
    /// Adds the ranges of one file, such as `common-crawlers.json`.
    pub fn add(&mut self, json: &str) -> Result<(), RangesError> {
        let File { prefixes } = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| RangesError(error.to_string()))?;
        if prefixes.is_empty() {
            return Err(RangesError("`prefixes` is empty".to_owned()));
        }
        self.networks.extend(prefixes.iter().map(|prefix| prefix.network));
        self.networks = IpNet::aggregate(&self.networks);
        self.networks.sort();
        Ok(())
    }

    /// Whether `address` is in any of the ranges.
    pub fn contains(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let after = self.networks.partition_point(|network| network.network() <= address);
        self.networks[..after].last().is_some_and(|network| network.contains(&address))
    }
}

/// Whether `address` can only be that of a proxy or a neighbour, and so says nothing of a client.
pub(crate) fn is_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => v4.is_loopback() || v4.is_private() || v4.is_link_local(),
        IpAddr::V6(v6) => v6.is_loopback() || v6.is_unique_local() || v6.is_unicast_link_local(),
    }
}
