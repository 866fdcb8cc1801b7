//! Whom to trust, and who we are.

use std::fmt::Display;
use std::sync::Arc;

use haibun_core::Diagnostic;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

use super::endpoint::Variables;

/// The certificates that the user named, already read, so that a bad file stops the run before it starts.
#[derive(Clone)]
pub(crate) struct Tls {
    roots: Option<Arc<RootCertStore>>,
    identity: Option<Arc<CertifiedKey>>,
}

impl Tls {
    pub(super) fn read(variables: &Variables) -> Result<Self, Diagnostic> {
        let roots = load(variables, "CERTIFICATE", |path| {
            let mut roots = RootCertStore::empty();
            certificates(path)?.into_iter().try_for_each(|root| roots.add(root)).map_err(|error| error.to_string())?;
            Ok::<_, String>(Arc::new(roots))
        })?;
        let chain = load(variables, "CLIENT_CERTIFICATE", certificates)?;
        let key = load(variables, "CLIENT_KEY", |path| PrivateKeyDer::from_pem_file(path))?;
        let identity = match (chain, key) {
            (None, None) => None,
            (Some(chain), Some(key)) => Some(CertifiedKey::from_der(chain, key, &provider()).map_err(|error| {
                Diagnostic::new(format!("the OTLP client key does not go with the client certificate: {error}"))
            })?),
            _ => {
                return Err(Diagnostic::new("mutual TLS needs both a client certificate and its key")
                    .help("set OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY"));
            }
        };
        Ok(Self { roots, identity: identity.map(Arc::new) })
    }

    pub(super) fn has_certificates(&self) -> bool {
        self.roots.is_some() || self.identity.is_some()
    }

    /// The system's roots are slow to load, so they are loaded only for a `secure` endpoint. No process-wide crypto
    /// provider is installed: that choice belongs to the code under test.
    pub(crate) fn client_config(&self, secure: bool) -> Result<ClientConfig, rustls::Error> {
        let builder = ClientConfig::builder_with_provider(provider().into());
        let builder = builder.with_safe_default_protocol_versions()?;
        let builder = match &self.roots {
            Some(roots) => builder.with_root_certificates(roots.clone()),
            None if secure => builder.with_platform_verifier()?,
            None => builder.with_root_certificates(RootCertStore::empty()),
        };
        Ok(match &self.identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity.clone()))),
            None => builder.with_no_client_auth(),
        })
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider takes far longer to build")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn load<T, E: Display>(
    variables: &Variables,
    option: &str,
    read: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>, Diagnostic> {
    let name = variables.name(option);
    let Some(path) = variables.env.get(&name) else { return Ok(None) };
    let problem = if path.contains("-----BEGIN") {
        format!("{name} holds PEM text, not a path")
    } else {
        match read(&path) {
            Ok(content) => return Ok(Some(content)),
            Err(error) => format!("cannot use {name}={path}: {error}"),
        }
    };
    Err(Diagnostic::new(problem).help("give the path of a PEM file that is not encrypted"))
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, pem::Error>>);
    Some(found.map_err(|error| error.to_string())?)
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| "it holds no certificate".into())
}
