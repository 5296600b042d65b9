//! Joining: TLS, credentials and kinds of server.

use cutline_cluster::{Cluster, NatsOptions};
use cutline_testkit::{Nats, write_certificates};

async fn fault(options: &NatsOptions) -> String {
    let error = Cluster::connect(options).await.unwrap_err();
    let shown = format!("{error} {error:?} {options:?}");
    assert!(!shown.contains("sesame"), "{shown}");
    shown
}

#[tokio::test]
async fn a_password_or_a_token_is_sent_and_never_shown() {
    for (config, right, wrong) in [
        ("authorization { user: ali, password: \"sesame@1\" }", "ali:sesame%401", "ali:sesame"),
        ("authorization { token: sesame1 }", "sesame1", "sesame2"),
    ] {
        let nats = Nats::start_with(1, config);
        let with = |secret| NatsOptions::new([nats.url().replace("//", &format!("//{secret}@"))]);
        Cluster::connect(&with(right)).await.unwrap();
        assert!(fault(&with(wrong)).await.contains("authorization"));
        assert!(fault(&with("ali:sesame/")).await.contains("write a NATS server as"));
    }
}

#[tokio::test]
async fn each_side_proves_who_it_is() {
    let dir = tempfile::tempdir().unwrap();
    write_certificates(dir.path());
    let [cert, key, ca] = ["cert.pem", "key.pem", "ca.pem"].map(|name| dir.path().join(name));
    let config =
        format!("tls {{ cert_file: {cert:?}, key_file: {key:?}, ca_file: {ca:?}, verify: true }}");
    let nats = Nats::start_with(1, &config);
    let mut options = NatsOptions::new([nats.url()]);
    assert!(fault(&options).await.contains("certificate"));
    options.ca_cert = Some(ca);
    fault(&options).await;
    options.identity = Some((cert, key));
    Cluster::connect(&options).await.unwrap();

    let plain = Nats::start(1);
    fault(&NatsOptions::new([plain.url().replace("nats:", "tls:")])).await;
}

#[tokio::test]
async fn a_single_server_that_names_a_cluster_keeps_one_copy() {
    let nats = Nats::start_with(1, "cluster { name: lone }");
    Cluster::connect(&NatsOptions::new(nats.urls())).await.unwrap();
}
