//! The commands about two runs. They read files and folders from disk, whatever the editor has open.

use std::path::{Path, PathBuf};

use lsp_types::Url;
use nir_ir::ops::Tables;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};

use super::{merged, parse, with_progress};
use crate::cancel::Cancel;
use crate::features::compare::details::Details;
use crate::features::compare::{self, Dump, Options, Place, Run};
use crate::protocol::session::{Session, request_failed};
use crate::protocol::work::Lane;

/// An editor's list would be of no use if it were longer.
const MOST_LISTED: usize = 1000;

pub(super) async fn runs(session: &Session, argument: Value) -> Result<Value> {
    #[derive(Deserialize)]
    struct Arguments {
        uri: Url,
        other: Url,
        by: Option<String>,
    }
    let (Arguments { uri, other, by }, tables) = (parse(&argument)?, session.mesa.tables());
    with_progress(session, Lane::Long, "Comparing the runs", |progress| {
        Ok(move |cancel: &Cancel| {
            let (first, second) = (open_run(path_of(&uri)?, tables)?, open_run(path_of(&other)?, tables)?);
            let on_progress = &|done, total| progress.report(done, total);
            let options = Options { by: by.as_deref(), most_listed: MOST_LISTED, tables, cancel, on_progress };
            let report = compare::runs([&first, &second], options);
            cancel.check()?;
            Ok(json!(report.map_err(request_failed)?))
        })
    })
    .await
}

pub(super) async fn pair(session: &Session, argument: Value) -> Result<Value> {
    #[derive(Deserialize)]
    struct Arguments {
        places: [Place; 2],
    }
    let (Arguments { places }, tables) = (parse(&argument)?, session.mesa.tables());
    with_progress(session, Lane::Long, "Comparing two shaders", |_| {
        Ok(move |_: &Cancel| {
            let [first, second] = places.each_ref().map(|place| find(place, tables));
            let (first, second) = (first?, second?);
            let details = Details::new([(&first.0, first.1), (&second.0, second.1)]);
            Ok(merged(json!(details.side_by_side()), json!({ "names": details.names })))
        })
    })
    .await
}

fn path_of(uri: &Url) -> Result<PathBuf> {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file");
    path.ok_or_else(|| request_failed(format!("{uri} is not on disk: save it to compare it")))
}

fn open_run(path: PathBuf, tables: Tables) -> Result<Run> {
    Ok(if path.is_dir() { Run::Folder(path) } else { Run::File(open_file(&path, tables)?) })
}

fn open_file(path: &Path, tables: Tables) -> Result<Dump> {
    Dump::open(path, tables).map_err(request_failed)
}

fn find(place: &Place, tables: Tables) -> Result<(Dump, usize)> {
    let dump = open_file(Path::new(&place.file), tables)?;
    let message = format!("{} has changed since it was compared", place.file).into();
    let index = dump.find(place).ok_or(Error { message, ..Error::content_modified() })?;
    Ok((dump, index))
}
