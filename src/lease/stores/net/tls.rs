//! TLS, as libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey` describe it.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::url::{Url, anchored};
use crate::error::Error;

/// What an `sslmode` demands of the server, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    /// Reads the URL's `sslmode`. A URL that has none but names a certificate or key gets full
    /// verification.
    pub(crate) fn of(url: &Url, default: Self) -> Result<Self, Error> {
        let has_files = ["sslrootcert", "sslcert", "sslkey"].iter().any(|f| url.get(f).is_some());
        Ok(match url.get("sslmode") {
            None if has_files => Self::VerifyFull,
            None => default,
            Some("disable") => Self::Disable,
            Some("allow" | "prefer") => Self::Prefer,
            Some("require") => Self::Require,
            Some("verify-ca") => Self::VerifyCa,
            Some("verify-full") => Self::VerifyFull,
            Some(_) => {
                let modes = "disable, allow, prefer, require, verify-ca or verify-full";
                return Err(url.invalid(format_args!("sslmode must be {modes}")));
            }
        })
    }
}

/// The TLS settings of a store. Its files are read for each connection, so that they can be rotated.
#[derive(Clone)]
pub(crate) struct Tls {
    pub(crate) mode: Mode,
    /// Whether the handshake names the host, as it does unless `sslsni` is 0.
    sends_name: bool,
    files: Files,
    /// What the files held when the store was created.
    first_config: Arc<ClientConfig>,
}

#[derive(Clone)]
struct Files {
    roots: Roots,
    /// The client's certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
}

#[derive(Clone)]
enum Roots {
    Unchecked,
    System,
    File(PathBuf),
}

impl Tls {
    /// Reads the files once, so that a mistake shows when the store is created.
    pub(crate) fn new(url: &Url, mode: Mode) -> Result<Self, Error> {
        let files = Files::of(url, mode)?;
        let first_config = Arc::new(files.read(mode).map_err(|problem| url.invalid(problem))?);
        let sends_name = match url.get("sslsni") {
            None | Some("1") => true,
            Some("0") => false,
            Some(_) => return Err(url.invalid("sslsni must be 0 or 1")),
        };
        Ok(Self { mode, sends_name, files, first_config })
    }

    /// A file can be unusable while it is rotated, or for good once the process has dropped its
    /// privileges. What it held at first then stands in.
    pub(crate) fn config(&self) -> ClientConfig {
        let mut config =
            self.files.read(self.mode).unwrap_or_else(|_| ClientConfig::clone(&self.first_config));
        config.enable_sni = self.sends_name;
        config
    }
}

impl Files {
    fn of(url: &Url, mode: Mode) -> Result<Self, Error> {
        if mode == Mode::Disable {
            return Ok(Self { roots: Roots::Unchecked, identity: None });
        }
        let roots = match url.get("sslrootcert") {
            None if mode < Mode::VerifyCa => Roots::Unchecked,
            None | Some("system") => Roots::System,
            Some(file) => Roots::File(anchored(file)),
        };
        let identity = match (url.get("sslcert"), url.get("sslkey")) {
            (None, None) => None,
            (Some(chain), Some(key)) => Some((anchored(chain), anchored(key))),
            _ => return Err(url.invalid("sslcert and sslkey must be given together")),
        };
        Ok(Self { roots, identity })
    }

    fn read(&self, mode: Mode) -> Result<ClientConfig, String> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly")]
        let provider = Arc::new(crypto::ring::default_provider());
        let (roots, checks_name) = match &self.roots {
            Roots::Unchecked => (None, false),
            // Anyone can get a certificate from a public authority, so with the system's roots the
            // host name must always be checked too.
            Roots::System => (Some(system_roots()?), true),
            Roots::File(file) => (Some(file_roots(file)?), mode == Mode::VerifyFull),
        };
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| cause.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier {
                roots,
                checks_name,
                algorithms,
            }));

        let mut config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((chain, key)) => {
                let key = PrivateKeyDer::from_pem_file(key).map_err(unreadable("sslkey"))?;
                (builder.with_client_auth_cert(certificates("sslcert", chain)?, key))
                    .map_err(unreadable("sslkey"))?
            }
        };
        // The configuration lasts for one connection, so there is never a session to resume.
        config.resumption = Resumption::disabled();
        Ok(config)
    }
}

fn unreadable<E: Display>(parameter: &str) -> impl Fn(E) -> String {
    move |cause| format!("cannot use the file that {parameter} names: {cause}")
}

pub(crate) fn certificates(
    parameter: &str,
    file: &Path,
) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(unreadable(parameter)("it has no certificate")),
        found => found.map_err(unreadable(parameter)),
    }
}

fn file_roots(file: &Path) -> Result<RootCertStore, String> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates("sslrootcert", file)? {
        roots.add(certificate).map_err(unreadable("sslrootcert"))?;
    }
    Ok(roots)
}

fn system_roots() -> Result<RootCertStore, String> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        return Err("this system has no root certificates: give sslrootcert".into());
    }
    Ok(roots)
}

/// Runs rustls's usual certificate checks, except those that the `sslmode` does not ask for.
/// The handshake's signature is verified in every mode.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms)?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
