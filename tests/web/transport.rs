//! Redirects, limits, proxies and TLS.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;

use crate::all_fail;
use crate::service::Service;
use crate::support::Ran;

#[test]
fn redirects_change_the_method_as_in_a_browser_and_can_be_stopped() {
    let service = Service::start();
    let lines = r#"
        make an HTTP POST to /a?status=303&location=/seen with [1]
        make an HTTP POST to /a?status=307&location=/kept with [2]
        HTTP response URL matches regex "/kept$"
        do not follow redirects
        make an HTTP GET to /a?status=301&location=/unseen
        HTTP status is 301
        follow redirects
        make an HTTP PUT to /a?status=302&location=/put with [3]"#;
    service.narrative(lines).run(&[]).exits(0);
    let followed = service.received().into_iter().filter(|request| !request.target.starts_with("/a?"));
    let followed: Vec<_> = followed.map(|sent| format!("{} {} {:?}", sent.method, sent.target, sent.body)).collect();
    assert_eq!(followed, [r#"GET /seen b"""#, r#"POST /kept b"[2]""#, r#"PUT /put b"[3]""#]);
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_origin() {
    let (service, other) = (Service::start(), Service::start());
    let project = service.narrative(&format!(
        r#"use Authorization Bearer header with "bearer-4471"
        set my secret to "hidden-4472"
        use headers:
          | X-Api-Key | key-4473       |
          | X-Signed  | by {{my secret}} |
          | X-Plain   | open           |
          | Accept-Language | fr       |
        make an HTTP GET to "/a?status=302&location=/home&set-cookie=sid%3Dcookie-4474"
        make an HTTP GET to /a?status=302&location={0}/away
        make an HTTP POST to /a?status=307&location={0}/body with {{"password": "body-4475"}}"#,
        other.url
    ));
    project.run(&[]).exits(1).says("does not go to another origin");
    let names = ["authorization", "x-api-key", "x-signed", "cookie", "x-plain", "accept-language"];
    assert_eq!(names.map(|name| service.received()[1].header(name).is_some()), [true; 6]);
    assert_eq!(other.requests(), ["GET /away"]);
    assert_eq!(names.map(|name| other.received()[0].header(name).is_some()), [false, false, false, false, false, true]);
}

#[test]
fn limits_end_a_request() {
    let service = Service::start();
    let cases = [
        ("use HTTP timeout of 50ms\nnot make an HTTP GET to /never", "no whole response within 50ms"),
        ("make an HTTP GET to /loop", "redirected more than 20 times"),
        ("make an HTTP GET to /a?status=302&location=file:///a", "not an HTTP URL"),
        ("maybe make an HTTP GET to /bytes?count=33554432", "past the limit of 32 MiB"),
        (
            "create 33MB file at \"big\" with \"x\"\nmake an HTTP POST to /a with body from \"big\"",
            "past the limit of 32 MiB",
        ),
    ];
    all_fail(&service.as_base(), &cases, |project| project);
}

#[test]
fn a_proxy_gets_every_request_but_those_to_loopback() {
    let (service, proxy) = (Service::start(), Service::start());
    let project = service.narrative(&format!(
        "make an HTTP GET to /direct\nmake an HTTP GET to http://localhost:{}/named\nmake an HTTP GET to http://shop.invalid/far",
        service.address.port()
    ));
    let mut command = project.command(&[]);
    command.env_remove("NO_PROXY").env_remove("no_proxy");
    Ran::of(command.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy.url)))).exits(0);
    assert_eq!(service.requests(), ["GET /direct", "GET /named"]);
    assert_eq!(proxy.requests(), ["GET http://shop.invalid/far"]);
}

#[test]
#[allow(deprecated, reason = "ring is the provider that the product builds")]
fn https_needs_a_trusted_authority_and_can_present_a_certificate() {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    let (provider, mut roots) = (Arc::new(rustls::crypto::ring::default_provider()), rustls::RootCertStore::empty());
    roots.add(authority.der().clone()).unwrap();
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
    let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_client_cert_verifier(clients);
    let mut config =
        config.with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap()).unwrap();
    config.alpn_protocols = vec!["h2".into()];
    let service = Service::with_tls(config);

    let run = |first: &str, variables: &[(&str, &str)]| {
        let project = service.narrative(&format!("{first}\nmake an HTTP GET to /order\nshow HTTP response"));
        let project = project.file("ca.pem", authority.pem()).file("me.pem", certificate.pem() + &key.serialize_pem());
        Ran::of(project.command(&[]).envs(variables.iter().copied()))
    };
    let (ca, identity) = (("HAIBUN_O_HTTP_CA_FILE", "ca.pem"), ("HAIBUN_O_HTTP_CLIENT_CERTIFICATE", "me.pem"));
    run("", &[ca, identity]).exits(0).says("HTTP/2.0 200 OK");
    run(r#"trust certificates from "ca.pem""#, &[identity]).exits(0);
    run("", &[ca]).exits(1);
    run("not http /order is listening", &[identity]).exits(1).says("UnknownIssuer").says("trust certificates from");
    run(r#"trust certificates from "config.json""#, &[]).exits(1).says("it holds no certificate");
    assert_eq!(service.requests().len(), 2);
}

#[test]
fn plain_http_reads_no_certificates() {
    let service = Service::start();
    let project = service.narrative("make an HTTP GET to /order");
    let missing = ["SSL_CERT_FILE", "SSL_CERT_DIR", "HAIBUN_O_HTTP_CA_FILE"].map(|name| (name, "missing"));
    Ran::of(project.command(&[]).envs(missing)).exits(0);
}

#[test]
fn a_connection_that_the_server_closed_between_steps_is_not_reused() {
    use std::io::{BufRead, BufReader, Write};

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let post = format!("make an HTTP POST to http://{}/\nHTTP status is 204\n", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    });
    crate::narrative(&[&*post; 3].join("pause for 0.5s\n")).run(&[]).exits(0);
}

#[test]
fn a_step_timeout_cancels_a_request_and_leaves_the_test_its_finalizers() {
    let service = Service::start();
    let project = service.narrative("finalizer set tidy to 1\nmake an HTTP GET to /never");
    project.run(&["--step-timeout", "1s"]).exits(1).says("timed out").says("✓ set tidy").never_says("abandoned");
}
