//! The HTTP proxy, and the hosts that go around it.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::SetupError;

pub(crate) struct Proxy {
    /// Without credentials.
    pub(crate) url: Url,
    pub(crate) authorization: Option<HeaderValue>,
    exceptions: Vec<Exception>,
}

enum Exception {
    All,
    Net(IpNet),
    Domain(String),
}

impl Proxy {
    pub(super) fn new(url: &Url, no_proxy: &[String]) -> Result<Self, SetupError> {
        let wanted = "an http or https URL, such as http://proxy.example:3128";
        let bare = cutline_core::urls::normalize(url.clone());
        let bare = bare.ok_or(SetupError::Setting { name: "proxy", wanted })?;
        let authorization = (!url.username().is_empty() || url.password().is_some()).then(|| {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let pair: Vec<u8> = percent_decode_str(&pair).collect();
            let basic = format!("Basic {}", BASE64_STANDARD.encode(pair));
            let mut value = HeaderValue::try_from(basic).expect("Base64 is a valid header value");
            value.set_sensitive(true);
            value
        });
        let exceptions = no_proxy.iter().filter_map(|entry| Exception::parse(entry)).collect();
        Ok(Self { url: bare, authorization, exceptions })
    }

    pub(super) fn serves(&self, host: &Host<&str>) -> bool {
        !self.exceptions.iter().any(|exception| match (exception, host) {
            (Exception::All, _) => true,
            (Exception::Net(net), Host::Ipv4(address)) => net.contains(&IpAddr::V4(*address)),
            (Exception::Net(net), Host::Ipv6(address)) => net.contains(&IpAddr::V6(*address)),
            (Exception::Domain(domain), Host::Domain(name)) => name
                .strip_suffix(domain.as_str())
                .is_some_and(|below| below.is_empty() || below.ends_with('.')),
            _ => false,
        })
    }
}

impl Exception {
    fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim();
        if entry == "*" {
            return Some(Self::All);
        }
        let address = entry.trim_matches(['[', ']']).parse::<IpAddr>().map(IpNet::from);
        if let Ok(net) = address.or_else(|_| entry.parse()) {
            return Some(Self::Net(net));
        }
        let domain = Host::parse(entry.trim_start_matches(['*', '.'])).ok()?;
        Some(Self::Domain(domain.to_string()))
    }
}

/// Whether a name is of a kind that only a private network resolves.
pub(super) fn looks_internal(name: &str) -> bool {
    let suffix = name.trim_end_matches('.').rsplit_once('.').map(|(_, suffix)| suffix);
    matches!(
        suffix,
        None | Some("internal" | "local" | "localdomain" | "lan" | "home" | "corp" | "arpa")
    )
}
