//! Whom the client trusts, and how it proves who it is.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use haibun_core::{Context, Failure, Result, Setting};
use reqwest::Url;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;

pub(super) const CA_FILE: Setting<String> =
    Setting::without_default("CA_FILE", "A PEM file of certificate authorities to trust, beside the system's");
pub(super) const CLIENT_CERTIFICATE: Setting<String> =
    Setting::without_default("CLIENT_CERTIFICATE", "A PEM file with a client certificate and its key");

/// The run's configurations by their CA file: the system's store is slow to load.
#[derive(Default)]
struct Loaded(Mutex<HashMap<Option<String>, ClientConfig>>);

/// What a connection to `url` trusts and presents, by the `http` stepper's settings. `ca_file` takes the place of one.
pub fn tls_config(cx: &Context, url: &Url, ca_file: Option<&str>) -> Result<ClientConfig> {
    if matches!(url.scheme(), "https" | "wss") { config(cx, ca_file) } else { unused() }
}

/// For a client that speaks no TLS, and so need trust nobody.
fn unused() -> Result<ClientConfig> {
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
}

fn config(cx: &Context, ca_file: Option<&str>) -> Result<ClientConfig> {
    let ca_file = ca_file.map(String::from).or(cx.setting_if_set(CA_FILE)?);
    let loaded = cx.shared::<Loaded>();
    let mut loaded = loaded.0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(config) = loaded.get(&ca_file) {
        return Ok(config.clone());
    }
    let config = load(ca_file.as_deref(), cx.setting_if_set(CLIENT_CERTIFICATE)?.as_deref())?;
    Ok(loaded.entry(ca_file).or_insert(config).clone())
}

fn load(ca_file: Option<&str>, identity: Option<&str>) -> Result<ClientConfig> {
    let verifier = match ca_file {
        Some(path) => Verifier::new_with_extra_roots(certificates(path)?, provider()).map_err(|e| unusable(path, e))?,
        None => Verifier::new(provider())?,
    };
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    // This is the platform's own verifier: rustls calls every one but its built-in dangerous.
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match identity {
        Some(path) => {
            let key = PrivateKeyDer::from_pem_file(path).map_err(|error| unusable(path, error))?;
            builder.with_client_auth_cert(certificates(path)?, key).map_err(|error| unusable(path, error))?
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config)
}

pub(super) fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(unusable(path, "it holds no certificate")),
        found => found.map_err(|error| unusable(path, error)),
    }
}

fn unusable(path: &str, why: impl Display) -> Failure {
    Failure::error(format!("cannot use {path}: {why}")).help("give the path of a PEM file that is not encrypted")
}

/// It is not installed for the process: that choice belongs to the code under test.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider takes far longer to build")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
