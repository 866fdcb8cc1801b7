use haibun_core::syntax::TagExpression;

fn holds(expression: &str, tags: &str) -> bool {
    expression.parse::<TagExpression>().unwrap().matches(&tags.split_whitespace().map(Into::into).collect::<Vec<_>>())
}

#[test]
fn not_binds_tightest_and_or_loosest() {
    let parsed: TagExpression = r"not @a or @b and not(@c or @d\(1\))".parse().unwrap();
    assert_eq!(parsed.to_string(), r"( not ( @a ) or ( @b and not ( @c or @d\(1\) ) ) )");
    assert!(holds("@a or @b and @c", "@a") && !holds("(@a or @b) and @c", "@a"));
    assert!(holds("", "") && !holds("@a", "@ab"));
}

#[test]
fn a_malformed_expression_says_what_it_lacks() {
    for (text, fault) in [("@a @b", "operator"), ("@a and", "operand"), ("(@a", "Unmatched ("), ("@a\\", "escape")] {
        assert!(text.parse::<TagExpression>().unwrap_err().to_string().contains(fault), "{text}");
    }
}

#[test]
fn nesting_is_bounded_and_length_is_not() {
    for opening in ["(", "not "] {
        assert!(opening.repeat(100_000).parse::<TagExpression>().unwrap_err().to_string().contains("100 deep"));
    }
    assert!(holds(&format!("{}@z", "@a or ".repeat(100_000)), "@z"));
}
