//! Which file answers which path.

use std::fmt::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use haibun_core::{Failure, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tower_http::services::ServeFile;

use crate::markup::escape;

const IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// The mounts, longest path first. More can be added while it is served.
#[derive(Clone, Default)]
pub(super) struct Site(Arc<Mutex<Vec<Mount>>>);

#[derive(Clone, PartialEq)]
pub(super) struct Mount {
    /// With a `/` before each segment, so that the root is empty.
    pub(super) at: String,
    /// Absolute, and with no link in it.
    pub(super) folder: PathBuf,
    lists: bool,
}

impl Mount {
    pub(super) fn new(at: &str, root: &Path, folder: &str, lists: bool) -> Result<Self> {
        if !Path::new(folder).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(Failure::error(format!("{folder} is outside {}", root.display()))
                .help("to serve from another folder, set HAIBUN_O_WEBSERVERSTEPPER_FILES"));
        }
        let path = root.join(folder);
        let Some(folder) = path.canonicalize().ok().filter(|folder| folder.is_dir()) else {
            return Err(Failure::no_answer(format!("there is no folder {}", path.display())));
        };
        let at = at.split('/').filter(|segment| !segment.is_empty()).flat_map(|segment| ["/", segment]).collect();
        Ok(Self { at, folder, lists })
    }

    /// The file or folder at a decoded path.
    fn locate(&self, path: &str) -> Option<PathBuf> {
        let rest = path.strip_prefix(&self.at).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        let mut segments = rest.split('/').filter(|segment| !segment.is_empty());
        self.inside(&segments.try_fold(self.folder.clone(), |path, name| is_public(name).then(|| path.join(name)))?)
    }

    /// Where `path` really is, unless a link takes it out of the folder.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| real.starts_with(&self.folder) && (real.is_file() || real.is_dir()))
    }

    fn listing(&self, path: &str, folder: &Path) -> Html<String> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let names =
            entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, self.inside(&entry.path())?)));
        let mut names: Vec<_> = names.filter(|(name, _)| is_public(name)).collect();
        names.sort();
        let title = format!("Index of {}", escape(path));
        let mut page = format!("<!doctype html>\n<html lang=\"en\">\n<title>{title}</title>\n<h1>{title}</h1>\n<ul>\n");
        for (name, real) in names {
            let (link, slash) = (utf8_percent_encode(&name, IN_NAMES), if real.is_dir() { "/" } else { "" });
            _ = writeln!(page, "<li><a href=\"{link}{slash}\">{}{slash}</a></li>", escape(&name));
        }
        Html(page + "</ul>\n</html>\n")
    }
}

/// Hidden files, such as `.env` and `.git`, are not served; nor is `..`.
fn is_public(name: &str) -> bool {
    !name.starts_with('.') || name == ".well-known"
}

impl Site {
    pub(super) fn mounts(&self) -> Vec<Mount> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn add(&self, mount: Mount) -> Result {
        let mut mounts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(taken) = mounts.iter().find(|other| other.at == mount.at && other.folder != mount.folder) {
            return Err(Failure::new(format!("{}/ is served from {} already", taken.at, taken.folder.display())));
        }
        if !mounts.contains(&mount) {
            mounts.push(mount);
            mounts.sort_by_key(|mount| std::cmp::Reverse(mount.at.len()));
        }
        Ok(())
    }

    pub(super) fn router(self) -> Router {
        Router::new().fallback(get(answer)).with_state(self)
    }
}

async fn answer(State(site): State<Site>, request: Request) -> Response {
    let uri = request.uri().clone();
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    for mount in site.mounts() {
        let Some(found) = mount.locate(&path) else { continue };
        if found.is_file() {
            return file(&found, request).await;
        }
        // Relative links need the slash.
        if !uri.path().ends_with('/') {
            let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            return Redirect::temporary(&format!("/{}/{query}", uri.path().trim_start_matches('/'))).into_response();
        }
        if mount.lists {
            return mount.listing(&path, &found).into_response();
        }
        if let Some(index) = mount.inside(&found.join("index.html")) {
            return file(&index, request).await;
        }
    }
    (StatusCode::NOT_FOUND, "Not Found").into_response()
}

async fn file(path: &Path, request: Request) -> Response {
    let Ok(mut response) = ServeFile::new(path).try_call(request).await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let headers = response.headers_mut();
    // The next test may serve another file at the same URL.
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    // A browser would take text without a charset for Latin-1.
    let kind =
        headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).filter(|kind| kind.starts_with("text/"));
    if let Some(Ok(kind)) = kind.map(|kind| HeaderValue::try_from(format!("{kind}; charset=utf-8"))) {
        headers.insert(header::CONTENT_TYPE, kind);
    }
    response.into_response()
}
