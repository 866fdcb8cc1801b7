//! An ordinary cucumber-rs suite. Each scenario has its own branch in the one database.

use std::error::Error;
use std::rc::Rc;
use std::time::Duration;

use cucumber::gherkin::{Scenario, Step};
use cucumber::{World, given, then, when};
use lending::Catalogue;

type Result = std::result::Result<(), Box<dyn Error>>;

#[derive(Debug, Default, World)]
pub struct Branch {
    catalogue: Option<Rc<Catalogue>>,
    id: i64,
    refused: Vec<String>,
}

impl Branch {
    fn catalogue(&self) -> &Catalogue {
        self.catalogue.as_ref().expect("the before hook opens the branch")
    }

    pub async fn open(&mut self, catalogue: Rc<Catalogue>, scenario: &Scenario) {
        assert!(!scenario.tags.contains(&"flooded".into()), "the branch cannot open");
        self.id = catalogue.open_branch(&scenario.name).unwrap();
        self.catalogue = Some(catalogue);
    }

    pub async fn close(branch: Option<&mut Self>) {
        if let Some(Self { catalogue: Some(catalogue), id, .. }) = branch {
            catalogue.close_branch(*id).unwrap();
        }
    }
}

#[given(regex = r#"^(\d+) cop(?:y|ies) of "(.+)"$"#)]
fn copies(branch: &mut Branch, count: u32, title: String) -> Result {
    Ok((0..count).try_for_each(|_| branch.catalogue().add(branch.id, &title))?)
}

#[given("these books:")]
fn books(branch: &mut Branch, step: &Step) -> Result {
    step.table().unwrap().rows[1..].iter().try_for_each(|row| copies(branch, row[1].parse()?, row[0].clone()))
}

#[given("a donation of:")]
fn donation(branch: &mut Branch, step: &Step) -> Result {
    step.docstring().unwrap().trim().lines().try_for_each(|title| copies(branch, 1, title.into()))
}

#[when(expr = "{word} borrows {string}")]
async fn borrows(branch: &mut Branch, reader: String, title: String) -> Result {
    tokio::time::sleep(Duration::from_millis(50)).await;
    if !branch.catalogue().lend(branch.id, &title, &reader)? {
        branch.refused.push(reader);
    }
    Ok(())
}

#[then(expr = "the shelf has {int} of {string}")]
fn shelf_has(branch: &mut Branch, count: u32, title: String) {
    assert_eq!(branch.catalogue().on_shelf(branch.id, &title).unwrap(), count);
}

#[then(expr = "{word} is turned away")]
fn turned_away(branch: &mut Branch, reader: String) {
    assert!(branch.refused.contains(&reader), "{reader} got a book");
}

#[then("no other branch opens for a while")]
async fn alone(branch: &mut Branch) {
    for _ in 0..20 {
        assert_eq!(branch.catalogue().branches().unwrap(), 1);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
