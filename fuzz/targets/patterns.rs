//! The first line as a phrase, a Cucumber Expression and a tag expression; the other lines as texts to match.
#![no_main]

use haibun_core::Text;
use haibun_core::pattern::{Pattern, Syntax, matches_wildcard};
use haibun_core::syntax::TagExpression;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, texts) = input.split_once('\n').unwrap_or((input, input));
    for (syntax, lazy) in [(Syntax::Phrase, false), (Syntax::Phrase, true), (Syntax::Expression, false)] {
        let Ok(pattern) = Pattern::compile(syntax, pattern, &[], lazy) else { continue };
        for (text, captures) in texts.lines().filter_map(|text| Some((text, pattern.find(text)?))) {
            assert_eq!(captures.len(), pattern.arity());
            assert!(captures.iter().all(|range| text.get(range.start as usize..range.end as usize).is_some()));
        }
    }
    assert!(matches_wildcard(pattern, &pattern.replace('*', texts)));

    match pattern.parse::<TagExpression>() {
        Err(error) => haibun_fuzz::show(&error),
        // Its printed form has more parentheses, which may take it past the limit on depth.
        Ok(expression) => match expression.to_string().parse::<TagExpression>() {
            Ok(again) => {
                let tags: Vec<Text> = texts.split_whitespace().map(Text::from).collect();
                assert_eq!(again.matches(&tags), expression.matches(&tags));
            }
            Err(error) => assert!(error.message.expose().contains("Nested more than")),
        },
    }
});
