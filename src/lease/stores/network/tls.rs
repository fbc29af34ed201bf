//! TLS, as libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey` describe it.

use alloc::sync::Arc;
use alloc::vec::Vec;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::url::Url;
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

    /// Builds the TLS configuration from the files that the URL names. Returns `None` if TLS is
    /// off.
    pub(crate) fn config(self, url: &Url) -> Result<Option<Arc<ClientConfig>>, Error> {
        if self == Self::Disable {
            return Ok(None);
        }
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly")]
        let provider = Arc::new(crypto::ring::default_provider());
        let (roots, checks_name) = match url.get("sslrootcert") {
            None if self < Self::VerifyCa => (None, false),
            // Anyone can get a certificate from a public authority, so with the system's roots the
            // host name must always be checked too.
            None | Some("system") => (Some(system_roots(url)?), true),
            Some(file) => (Some(file_roots(url, file)?), self == Self::VerifyFull),
        };
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| url.invalid(cause))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier {
                roots,
                checks_name,
                algorithms,
            }));

        let mut config = match (url.get("sslcert"), url.get("sslkey")) {
            (None, None) => builder.with_no_client_auth(),
            (Some(chain), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key)
                    .map_err(|cause| unreadable(url, "sslkey", cause))?;
                (builder.with_client_auth_cert(certificates(url, "sslcert", chain)?, key))
                    .map_err(|cause| unreadable(url, "sslkey", cause))?
            }
            _ => return Err(url.invalid("sslcert and sslkey must be given together")),
        };
        // Session resumption uses a cache with a lock, which a forked child could inherit locked.
        config.resumption = Resumption::disabled();
        Ok(Some(Arc::new(config)))
    }
}

fn unreadable(url: &Url, parameter: &str, cause: impl core::fmt::Display) -> Error {
    url.invalid(format_args!("cannot use the file that {parameter} names: {cause}"))
}

fn certificates(
    url: &Url,
    parameter: &str,
    file: &str,
) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(unreadable(url, parameter, "it has no certificate")),
        found => found.map_err(|cause| unreadable(url, parameter, cause)),
    }
}

fn file_roots(url: &Url, file: &str) -> Result<RootCertStore, Error> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(url, "sslrootcert", file)? {
        roots.add(certificate).map_err(|cause| unreadable(url, "sslrootcert", cause))?;
    }
    Ok(roots)
}

fn system_roots(url: &Url) -> Result<RootCertStore, Error> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        return Err(url.invalid("this system has no root certificates: give sslrootcert"));
    }
    Ok(roots)
}

/// Runs rustls's usual certificate checks, except those that the `sslmode` does not ask for.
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
