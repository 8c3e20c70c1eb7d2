use super::*;
use std::ffi::OsStr;

fn total(histogram: &Histogram) -> u64 {
    histogram.bins().iter().sum::<u64>() + histogram.below() + histogram.above()
}

fn texts(values: &[f64]) -> Vec<String> {
    let card = values.iter().fold(Card::new("", 0), |card, &value| card.figure("", value));
    card.sections()[0].figures().iter().map(Figure::text).collect()
}

#[test]
fn numbers_are_short_and_integers_whole() {
    for (value, text) in [
        (-0.0, "0"),
        (f64::from(0.1_f32), "0.1"),
        (-0.051234, "-0.05123"),
        (1.00001, "1.000"),
        (10_000_003.5, "10,000,003.5"),
        (4_294_967_295.0, "4,294,967,295"),
        (f64::from(f32::MAX), "3.403e38"),
        (1e-30, "1e-30"),
        (f64::NEG_INFINITY, "-Inf"),
        (f64::NAN, "NaN"),
    ] {
        assert_eq!(texts(&[value]), [text]);
    }
    assert_eq!(number::count(u64::MAX), "18,446,744,073,709,551,615");
}

#[test]
fn close_numbers_get_the_digits_that_tell_them_apart() {
    assert_eq!(texts(&[10_000_001.0, 10_000_007.0]), ["10,000,001", "10,000,007"]);
    assert_eq!(texts(&[1.0000011, 1.0000042, 0.123456]), ["1.000001", "1.000004", "0.1235"]);
    assert_eq!(texts(&[1.000001e20, 1.000007e20]), ["1.000001e20", "1.000007e20"]);
}

#[test]
fn figures_of_floats_get_no_finer_digits_than_floats_have() {
    let [below, float] = [52.465_f32.next_down(), 52.465].map(f64::from);
    assert_eq!(texts(&[below, float, 52.4649992]), ["52.464996", "52.465", "52.465"]);
    assert_eq!(texts(&[float, 52.4649992]), ["52.47"; 2]);
    assert_eq!(texts(&[10_000_003.0, 10_000_003.2]), ["10,000,003", "10,000,003.2"]);
    assert_eq!(texts(&[1.1, 1.1 + 2e-12]), ["1.1", "1.100000000002"]);
}

#[test]
fn outliers_are_counted_and_do_not_flatten_the_rest() {
    let histogram = Histogram::from_values((1..20).map(f64::from).chain([1e6, -1e30, f64::NAN]));
    assert_eq!(histogram.bins(), [1; 19]);
    assert_eq!((histogram.range(), histogram.below(), histogram.above()), (Some((1.0, 19.0)), 1, 1));
    let card = Card::new("", 0).histogram(histogram);
    for rendered in [card.to_string(), card.to_html()] {
        assert!(rendered.contains("1 below") && rendered.contains("1 above"), "{rendered}");
    }
}

#[test]
fn integers_far_from_zero_get_a_bin_each() {
    let histogram = Histogram::from_values((0..800).map(|i| f64::from(10_000_000 + i % 8)));
    assert_eq!(histogram.bins(), [100; 8]);
    assert_eq!(histogram.range_text(), Some(("10,000,000".into(), "10,000,007".into())));
}

#[test]
fn evenly_spread_integers_draw_no_comb() {
    assert_eq!(Histogram::from_values((0..100).map(f64::from)).bins(), [2; 50]);
}

#[test]
fn a_heavy_tie_leaves_the_other_values_their_scale() {
    let others = (1..=20).map(|i| f64::from(i) / 16.0);
    let histogram = Histogram::from_values([0.0; 1000].into_iter().chain(others).chain([1e9]));
    assert_eq!((histogram.range(), histogram.above()), (Some((0.0, 1.25)), 1));
}

#[test]
fn awkward_data_keeps_every_value_and_renders() {
    let tiny = f64::from_bits(1);
    let cases: [&[f64]; 8] = [
        &[],
        &[123.0],
        &[0.5; 100],
        &[-0.0, 0.0],
        &[f64::MIN, f64::MAX],
        &[f64::MIN, f64::MIN, 0.0, 1.0, f64::MAX, f64::MAX],
        &[0.0, tiny, 2.0 * tiny],
        &[1.0, 1.0, 1.0, 1.0_f64.next_up(), 1.0_f64.next_up(), 1e300],
    ];
    for values in cases {
        let histogram = Histogram::from_values(values.iter().copied());
        assert_eq!(total(&histogram), values.len() as u64, "{values:?}");
        let card = Card::new("", 0).histogram(histogram);
        for rendered in [card.to_string(), card.to_html()] {
            assert!(!rendered.contains("NaN") && !rendered.contains("Inf"), "{rendered}");
            assert_eq!(rendered.contains("no values"), values.is_empty());
        }
    }
}

#[test]
fn a_distribution_gives_the_counts_of_its_cdf() {
    let histogram = Histogram::from_distribution(64 << 34, |q| 0.25 + q, |x| (x - 0.25).clamp(0.0, 1.0));
    assert_eq!((histogram.bins(), histogram.range()), (&[1 << 34; 64][..], Some((0.25, 1.25))));
    assert_eq!(Histogram::from_distribution(0, |_| unreachable!(), |_| unreachable!()).range(), None);
}

#[test]
fn a_cdf_that_is_not_monotonic_loses_nothing() {
    assert_eq!(total(&Histogram::from_distribution(1000, |q| q, |x| (x * 40.0).sin())), 1000);
    assert_eq!(Histogram::from_distribution(1000, |_| f64::NAN, |_| f64::NAN).range(), None);
}

#[test]
fn trends_follow_section_and_label() {
    let card = |calls: u64, x: f64, y: Option<f64>| {
        Card::new("", 0).figure("calls", calls).section("x").figure("min", x).section("y").figure("min", y)
    };
    let trends = |card: Card| card.sections().iter().map(|s| s.figures()[0].trend()).collect::<Vec<_>>();
    let before = card(u64::MAX - 1, 2.0, Some(0.0));
    let after = card(u64::MAX, 1.0, None).compared_with(&before);
    assert!(after.to_string().contains("1 ▼") && after.to_html().contains("1 ▼"));
    assert_eq!(trends(after), [Some(Trend::Rose), Some(Trend::Fell), None]);
    assert_eq!(trends(before.clone().compared_with(&before)), [None; 3]);
}

#[test]
fn alerts_come_first_and_stand_out_without_colour() {
    let card = Card::new("speed", 3).figure("calls", 5_u64).alert("2 NaN");
    assert!(card.to_string().lines().nth(1).unwrap().starts_with("!!! 2 NaN !!!"));
    assert!(card.to_html().contains("⚠ 2 NaN"));
}

#[test]
fn a_users_text_stays_text() {
    let name = "<b>&\x1b[2J\u{9b}\r\n\u{202e}é";
    let card = Card::new(name, 0).alert(name).section(name).figure(name, 1.0);
    assert_eq!(card.to_string().matches("<b>&\u{fffd}[2J\u{fffd}  \u{fffd}é").count(), 4);
    assert_eq!(card.to_html().matches("&lt;b&gt;&amp;").count(), 4);
}

#[test]
fn colour_needs_a_terminal_that_wants_it() {
    let set = |text| Some(OsStr::new(text));
    assert_eq!(Colour::choose(true, None, set("xterm")), Colour::Ansi);
    assert_eq!(Colour::choose(true, set(""), None), Colour::Ansi);
    assert_eq!(Colour::choose(true, set("1"), None), Colour::Plain);
    assert_eq!(Colour::choose(true, None, set("dumb")), Colour::Plain);
    assert_eq!(Colour::choose(false, None, None), Colour::Plain);

    let card = Card::new("speed", 0).alert("1 Inf").histogram(Histogram::from_values([1.0]));
    assert!(card.to_text(Colour::Ansi).contains('\x1b') && !card.to_string().contains('\x1b'));
}
