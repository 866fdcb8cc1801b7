//! Pictures and copies of the page.

use std::collections::HashMap;
use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use haibun_core::Result;
use serde_json::{Value, json};

use super::{Command, Page};
use crate::devtools::Fields;
use crate::target::Target;

impl Page {
    /// A PNG of one element, or of what the window shows.
    pub(crate) async fn screenshot(&self, of: Option<Target>) -> Result<Vec<u8>> {
        let options = match of {
            Some(target) => {
                json!({"clip": self.run(Command::new("frame").on(target)).await?, "captureBeyondViewport": true})
            }
            None => json!({}),
        };
        // A tab that is behind another, or between two documents, has no picture to give.
        let capture = async |_| {
            self.call("Page.bringToFront", json!({})).await?;
            self.call("Page.captureScreenshot", options.clone()).await
        };
        Ok(BASE64_STANDARD.decode(self.keep_trying(capture).await?.text("/data"))?)
    }

    pub(crate) async fn attach_screenshot(&self) -> Result {
        self.cx.attach("screenshot.png", "image/png", self.screenshot(None).await?);
        Ok(())
    }

    pub(crate) async fn attach_html(&self) -> Result {
        // Reading the cookies makes them secrets, which the page may hold too.
        self.all_cookies().await?;
        let html = self.run(Command::new("html")).await?;
        haibun_core::secret::learn_from(html.text(""));
        self.cx.attach("page.html", "text/html", html.text(""));
        Ok(())
    }

    /// The roles and names that assistive technology is given, as an indented list.
    pub(crate) async fn accessibility_outline(&self) -> Result<String> {
        let tree = self.call("Accessibility.getFullAXTree", json!({})).await?;
        let nodes: HashMap<_, _> = tree.items("/nodes").iter().map(|node| (node.text("/nodeId"), node)).collect();
        let mut outline = String::new();
        let mut due: Vec<(&Value, usize, &str)> =
            tree.items("/nodes").iter().take(1).map(|root| (root, 0, "")).collect();
        while let Some((node, depth, said)) = due.pop() {
            let (role, name) = (node.text("/role/value"), node.text("/name/value"));
            let adds_nothing =
                matches!(role, "none" | "generic" | "InlineTextBox") || role == "StaticText" && name == said;
            let is_shown = node["ignored"] != true && !adds_nothing;
            if is_shown {
                writeln!(outline, "{}", format!("{:1$}- {role} {name}", "", depth * 2).trim_end())?;
            }
            let children = node.items("/childIds").iter().rev().filter_map(|id| nodes.get(id.text("")));
            due.extend(
                children.map(|child| (*child, depth + usize::from(is_shown), if is_shown { name } else { said })),
            );
        }
        Ok(outline)
    }
}
