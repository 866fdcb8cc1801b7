//! Who sends the telemetry: the service, and the CI job and commit that it runs for.

use std::collections::BTreeMap;

use haibun_core::event::SpanId;
use haibun_core::secret;
use opentelemetry_proto::tonic::resource::v1::Resource;
use reqwest::Url;

use super::Environment;
use crate::encode::text_attribute;
use crate::signal::Signal;

type Facts = Vec<(&'static str, Option<String>)>;

/// The CI facts that have few values. The rest would make new labels for every run, so metrics leave them out.
const STEADY: [&str; 4] =
    ["cicd.pipeline.name", "cicd.pipeline.task.name", "cicd.pipeline.task.type", "vcs.repository.name"];

/// The resource of each signal. `overriding` beats the `OTEL_*` variables as the service's name; they beat `configured`.
pub(super) fn read(env: &Environment, overriding: Option<String>, configured: Option<String>) -> [Resource; 3] {
    let mut chosen = env.pairs("OTEL_RESOURCE_ATTRIBUTES");
    chosen.iter().for_each(|(key, value)| secret::learn_named(key, value));
    chosen.extend(overriding.or(env.get("OTEL_SERVICE_NAME")).map(|name| ("service.name".into(), name)));
    let ci = github(env).or_else(|| gitlab(env)).or_else(|| jenkins(env));
    let ci: Facts = ci.into_iter().flatten().collect();
    Signal::ALL.map(|signal| {
        let is_metrics = signal == Signal::Metrics;
        let own = [
            ("service.name", configured.clone().or(Some("haibun".into()))),
            // Without it, runs that overlap would write over each other's series.
            ("service.instance.id", is_metrics.then(|| SpanId::random().to_string())),
            ("host.name", gethostname::gethostname().into_string().ok().filter(|_| !is_metrics)),
            ("telemetry.sdk.name", Some("haibun".into())),
            ("telemetry.sdk.language", Some("rust".into())),
            ("telemetry.sdk.version", Some(env!("CARGO_PKG_VERSION").into())),
            ("cicd.pipeline.task.type", (!ci.is_empty()).then(|| "test".into())),
        ];
        let facts = own.iter().chain(ci.iter().filter(|(key, _)| !is_metrics || STEADY.contains(key)));
        let facts = facts.filter_map(|(key, value)| Some((*key, value.as_ref()?)));
        let merged: BTreeMap<_, _> = facts.chain(chosen.iter().map(|(key, value)| (key.as_str(), value))).collect();
        let attributes = merged.into_iter().map(|(key, value)| text_attribute(key, value)).collect();
        Resource { attributes, ..Resource::default() }
    })
}

fn github(env: &Environment) -> Option<Facts> {
    env.get("GITHUB_ACTIONS")?;
    let (repository, run) = (env.get("GITHUB_REPOSITORY"), env.get("GITHUB_RUN_ID"));
    let server = env.get("GITHUB_SERVER_URL").unwrap_or("https://github.com".into());
    let url = repository.map(|repository| format!("{server}/{repository}"));
    let change = env.get("GITHUB_REF").and_then(|r| Some(r.strip_prefix("refs/pull/")?.split('/').next()?.to_owned()));
    let mut facts = vec![
        ("cicd.pipeline.name", env.get("GITHUB_WORKFLOW")),
        (
            "cicd.pipeline.run.url.full",
            url.as_ref().zip(run.as_ref()).map(|(url, id)| format!("{url}/actions/runs/{id}")),
        ),
        ("cicd.pipeline.run.id", run),
        ("cicd.pipeline.task.name", env.get("GITHUB_JOB")),
        ("vcs.ref.head.revision", env.get("GITHUB_SHA")),
        ("vcs.ref.base.name", env.get("GITHUB_BASE_REF")),
        ("vcs.change.id", change),
    ];
    let name = env.get("GITHUB_HEAD_REF").or(env.get("GITHUB_REF_NAME"));
    let tag = name.clone().filter(|_| env.get("GITHUB_REF_TYPE").as_deref() == Some("tag"));
    facts.extend(checkout(url, tag, name));
    Some(facts)
}

fn gitlab(env: &Environment) -> Option<Facts> {
    env.get("GITLAB_CI")?;
    let mut facts = vec![
        ("cicd.pipeline.name", env.get("CI_PIPELINE_NAME").or(env.get("CI_PROJECT_PATH"))),
        ("cicd.pipeline.run.id", env.get("CI_PIPELINE_ID")),
        ("cicd.pipeline.run.url.full", env.get("CI_PIPELINE_URL")),
        ("cicd.pipeline.task.name", env.get("CI_JOB_NAME")),
        ("cicd.pipeline.task.run.id", env.get("CI_JOB_ID")),
        ("cicd.pipeline.task.run.url.full", env.get("CI_JOB_URL")),
        ("vcs.ref.head.revision", env.get("CI_COMMIT_SHA")),
        ("vcs.ref.base.name", env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")),
        ("vcs.change.id", env.get("CI_MERGE_REQUEST_IID")),
    ];
    let branch = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME").or(env.get("CI_COMMIT_REF_NAME"));
    facts.extend(checkout(env.get("CI_PROJECT_URL"), env.get("CI_COMMIT_TAG"), branch));
    Some(facts)
}

fn jenkins(env: &Environment) -> Option<Facts> {
    env.get("JENKINS_URL").or(env.get("JENKINS_HOME"))?;
    let mut facts = vec![
        ("cicd.pipeline.name", env.get("JOB_NAME")),
        ("cicd.pipeline.run.id", env.get("BUILD_NUMBER").or(env.get("BUILD_ID"))),
        ("cicd.pipeline.run.url.full", env.get("BUILD_URL")),
        ("cicd.pipeline.task.name", env.get("STAGE_NAME")),
        ("vcs.ref.head.revision", env.get("GIT_COMMIT")),
        ("vcs.ref.base.name", env.get("CHANGE_TARGET")),
        ("vcs.change.id", env.get("CHANGE_ID")),
    ];
    let tracked = env.get("GIT_BRANCH").map(|branch| branch.trim_start_matches("origin/").to_owned());
    let branch = env.get("CHANGE_BRANCH").or(env.get("BRANCH_NAME")).or(tracked);
    facts.extend(checkout(env.get("GIT_URL"), env.get("TAG_NAME"), branch));
    Some(facts)
}

fn checkout(remote: Option<String>, tag: Option<String>, branch: Option<String>) -> Facts {
    let url = remote.as_deref().and_then(browsable);
    vec![
        ("vcs.repository.name", url.as_ref().and_then(|url| url.rsplit('/').next()).map(str::to_owned)),
        ("vcs.repository.url.full", url),
        ("vcs.ref.head.type", tag.as_ref().map(|_| "tag".into()).or(branch.as_ref().map(|_| "branch".into()))),
        ("vcs.ref.head.name", tag.or(branch)),
    ]
}

/// A Git remote as a web address: no credentials and no `.git`.
fn browsable(remote: &str) -> Option<String> {
    let url =
        if remote.contains("://") { remote.to_owned() } else { format!("ssh://{}", remote.replacen(':', "/", 1)) };
    let url = Url::parse(&url).ok()?;
    let origin = match url.scheme() {
        "http" | "https" => url.origin().ascii_serialization(),
        _ => format!("https://{}", url.host_str()?),
    };
    Some(format!("{origin}{}", url.path().trim_end_matches('/').trim_end_matches(".git")))
}
