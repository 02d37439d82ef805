//! Putting the page together from its modules.

use serde::Serialize;

use crate::keys::base64;

macro_rules! modules {
    ($($name:literal)*) => {
        [$(($name, include_str!(concat!("../web/", $name, ".js")))),*]
    };
}

/// The page imports each as `att/NAME`.
const MODULES: &[(&str, &str)] = &modules!(
    "advice" "arrows" "clock" "code" "compare" "cursor" "decode" "describe" "details" "dom"
    "draw" "embedded" "filter" "format" "keys" "lanes" "listing" "main" "overview" "panels"
    "picker" "pointer" "rows" "served" "shares" "source" "stack" "state" "summary" "syntax" "timeline"
    "tooltip"
);

const STYLE: &str = concat!(include_str!("../web/theme.css"), include_str!("../web/panels.css"));

/// If `data` is `null` as JSON, the page asks the server that it came from.
pub(crate) fn page(data: &impl Serialize) -> String {
    // A page that is opened from a file cannot load other files, so each module is its own address.
    let address = |&(name, code): &(&str, &str)| {
        format!("\"att/{name}\":\"data:text/javascript;base64,{}\"", base64(code.as_bytes()))
    };
    // Names come from untrusted files. They stand only in this JSON, and the modules show them as text.
    let data = serde_json::to_string(data).unwrap_or_default().replace('<', "\\u003c");
    include_str!("../web/page.html")
        .replacen("/* style */", STYLE, 1)
        .replacen("\"modules\": \"\"", &Vec::from_iter(MODULES.iter().map(address)).join(","), 1)
        .replacen("\"the capture\"", &data, 1)
}
