//! Endpoints, protocols and TLS.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;

use crate::project::{FAILING, PASSING, Project};
use crate::receiver::Receiver;
use crate::telemetry::Telemetry;

fn paths(receiver: &Receiver) -> Vec<String> {
    let paths: std::collections::BTreeSet<_> = receiver.requests().into_iter().map(|request| request.path).collect();
    paths.into_iter().collect()
}

#[test]
fn every_protocol_carries_the_same_as_the_file_with_and_without_gzip() {
    let types =
        [("http/protobuf", "application/x-protobuf"), ("http/json", "application/json"), ("grpc", "application/grpc")];
    for ((protocol, content_type), compression) in types.into_iter().flat_map(|pair| [(pair, "gzip"), (pair, "none")]) {
        let receiver = Receiver::accepting();
        let project = Project::new(FAILING)
            .endpoint(receiver.http())
            .env("OTEL_BSP_SCHEDULE_DELAY", "600000")
            .env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
            .env("OTEL_EXPORTER_OTLP_COMPRESSION", compression)
            .env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20YWJjZGVm==");
        project.run(&["--format", "otlp:out/run.jsonl"]).exits(1).says("5 spans, 1 log record, ");
        let (sent, written) = (receiver.kept(), Telemetry::of_file(&project.path("out/run.jsonl")));
        assert_eq!((sent.spans, sent.logs, sent.resources), (written.spans, written.logs, written.resources));
        assert_eq!((sent.metrics.len(), written.metrics.len()), (5, 5));
        for headers in receiver.requests().into_iter().map(|request| request.headers) {
            assert_eq!([&headers["content-type"], &headers["authorization"]], [content_type, "Basic YWJjZGVm=="]);
            assert!(protocol == "grpc" || headers.contains_key("content-length"));
            let encoding = headers.get(if protocol == "grpc" { "grpc-encoding" } else { "content-encoding" });
            assert_eq!(encoding.is_some(), compression == "gzip");
        }
    }
}

#[test]
fn a_base_url_gets_each_signals_path_and_haibuns_variable_wins() {
    let (chosen, other) = (Receiver::accepting(), Receiver::accepting());
    let project = Project::new(FAILING).endpoint(other.http()).env("HTTP_PROXY", other.http());
    project.env("HAIBUN_O_MONITOROTELSTEPPER_OTEL_ENDPOINT", chosen.http() + "/otlp/").run(&[]).exits(1);
    assert_eq!(paths(&chosen), ["/otlp/v1/logs", "/otlp/v1/metrics", "/otlp/v1/traces"]);
    assert!(other.requests().is_empty());
}

#[test]
fn a_bare_address_is_grpc() {
    let receiver = Receiver::accepting();
    Project::new(PASSING).endpoint(receiver.grpc()).run(&[]).exits(0).says("(gRPC)");
    assert_eq!(paths(&receiver)[1], "/opentelemetry.proto.collector.trace.v1.TraceService/Export");
}

#[test]
fn per_signal_endpoints_are_whole_and_leave_other_signals_off() {
    let receiver = Receiver::accepting();
    let project = Project::new(FAILING).env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", receiver.http() + "/spans");
    project.env("OTEL_EXPORTER_LOKI_ENDPOINT", receiver.http()).run(&[]).exits(1);
    assert_eq!(paths(&receiver), ["/otlp/v1/logs", "/spans"]);
}

#[test]
fn signals_can_be_turned_off() {
    let telemetry =
        Project::new(FAILING).env("OTEL_TRACES_EXPORTER", "none").env("OTEL_METRICS_EXPORTER", "none").export(1, &[]);
    assert_eq!(telemetry.resources.into_keys().collect::<Vec<_>>(), ["logs"]);
    assert_eq!(Project::new(FAILING).env("OTEL_SDK_DISABLED", "TRUE").export(1, &[]), Telemetry::default());
    assert_eq!(Project::new(PASSING).export(0, &["--dry-run"]), Telemetry::default());
}

#[test]
fn bad_settings_stop_the_run_before_it_starts() {
    let receiver = Receiver::accepting();
    for (name, value, message) in [
        ("ENDPOINT", "localhost", "is not an OTLP endpoint"),
        ("ENDPOINT", "ftp://localhost:21", "is not an OTLP endpoint"),
        ("PROTOCOL", "thrift", "use http/protobuf, http/json or grpc"),
        ("HEADERS", "two words=x", "no valid HTTP header"),
        ("CERTIFICATE", "missing.pem", "cannot use OTEL_EXPORTER_OTLP_CERTIFICATE=missing.pem"),
        ("CERTIFICATE", "features/cart.feature", "it holds no certificate"),
    ] {
        let project = Project::new(PASSING).endpoint(receiver.http());
        project.env(&format!("OTEL_EXPORTER_OTLP_{name}"), value).run(&[]).exits(2).says(message);
    }
    Project::new(PASSING).run(&["--format", "otlp:features/cart.feature/out"]).exits(2).says("cannot write");
    assert!(receiver.kept().spans.is_empty());
}

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self) -> (rcgen::Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &self.0).unwrap(), key)
    }

    /// A receiver that wants a client certificate from this authority.
    #[allow(deprecated, reason = "ring is the provider that the product builds")]
    fn receiver(&self) -> Receiver {
        let (provider, mut roots) =
            (Arc::new(rustls::crypto::ring::default_provider()), rustls::RootCertStore::empty());
        roots.add(self.0.der().clone()).unwrap();
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
        let (certificate, key) = self.issue();
        let builder =
            rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        let key = key.serialize_der().try_into().unwrap();
        let mut config =
            builder.with_client_cert_verifier(clients).with_single_cert(vec![certificate.into()], key).unwrap();
        config.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
        Receiver::with_tls(config)
    }

    fn trusted_by(&self, project: Project) -> Project {
        project.file("ca.pem", &self.0.pem()).env("OTEL_EXPORTER_OTLP_CERTIFICATE", "ca.pem")
    }

    fn vouching_for(&self, project: Project) -> Project {
        let (certificate, key) = self.issue();
        (project.file("client.pem", &certificate.pem()).file("client.key", &key.serialize_pem()))
            .env("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", "client.pem")
            .env("OTEL_EXPORTER_OTLP_CLIENT_KEY", "client.key")
    }
}

#[test]
fn mutual_tls_works_on_both_transports_and_names_what_is_wrong() {
    let (ours, other) = (Authority::new("ours"), Authority::new("other"));
    for scheme in ["https://", ""] {
        let receiver = ours.receiver();
        let project = || Project::new(PASSING).endpoint(format!("{scheme}{}", receiver.address()));
        let wrong_ca = other.trusted_by(ours.vouching_for(project())).run(&[]).exits(0);
        assert_eq!(wrong_ca.says("TLS: invalid peer certificate").says("no trusted CA").span_counts(), [0, 0, 4, 0]);
        ours.trusted_by(project()).run(&[]).exits(0).says("wants a client certificate");
        assert!(receiver.requests().is_empty());
        ours.trusted_by(ours.vouching_for(project())).run(&["--otel-required"]).exits(0);
        assert_eq!(receiver.kept().spans.len(), 4);
    }
}

#[test]
fn insecure_turns_tls_off_though_a_certificate_is_set() {
    let receiver = Receiver::accepting();
    let project = Authority::new("ours").trusted_by(Project::new(PASSING)).endpoint(receiver.grpc());
    project.env("OTEL_EXPORTER_OTLP_INSECURE", "true").run(&["--otel-required"]).exits(0);
    assert_eq!(receiver.kept().spans.len(), 4);
}
