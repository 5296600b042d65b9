//! TLS under a certificate authority made for one origin.

use std::net::IpAddr;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::TlsAcceptor;

/// The protocols that a TLS origin offers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocols {
    /// HTTP/1.1 alone.
    Http1,
    /// HTTP/2 alone.
    Http2,
    /// HTTP/2, or else HTTP/1.1.
    Both,
}

/// A certificate that names an address and `localhost`.
pub(crate) struct Identity {
    pub(crate) certificate: Certificate,
    pub(crate) key: KeyPair,
    pub(crate) ca_pem: String,
}

impl Identity {
    pub(crate) fn new(ip: IpAddr) -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Cutline test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let key = KeyPair::generate()?;
        let names = CertificateParams::new([ip.to_string(), "localhost".to_owned()])?;
        Ok(Self { certificate: names.signed_by(&key, &authority)?, key, ca_pem: authority.pem() })
    }
}

/// Writes `cert.pem` and `key.pem` for 127.0.0.1 into `dir`, and their authority's `ca.pem`.
pub fn write_certificates(dir: &std::path::Path) {
    let Identity { certificate, key, ca_pem } =
        Identity::new([127, 0, 0, 1].into()).expect("a certificate");
    let files = [("cert", certificate.pem()), ("key", key.serialize_pem()), ("ca", ca_pem)];
    for (name, pem) in files {
        std::fs::write(dir.join(name).with_extension("pem"), pem).expect("a file");
    }
}

pub(crate) struct Tls {
    pub(crate) acceptor: TlsAcceptor,
    pub(crate) ca_pem: String,
}

impl Tls {
    /// A server whose certificate names `ip` and `localhost`.
    pub(crate) fn new(
        ip: IpAddr,
        protocols: Protocols,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let Identity { certificate, key, ca_pem } = Identity::new(ip)?;
        let chain = vec![certificate.into()];

        #[expect(deprecated, reason = "a loopback test needs no post-quantum key exchange")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        config.alpn_protocols = match protocols {
            Protocols::Http1 => vec![b"http/1.1".into()],
            Protocols::Http2 => vec![b"h2".into()],
            Protocols::Both => vec![b"h2".into(), b"http/1.1".into()],
        };
        Ok(Self { acceptor: Arc::new(config).into(), ca_pem })
    }
}
