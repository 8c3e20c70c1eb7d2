//! What each kind of property gives a shader. A test holds the declarations to the properties' GLSL.

use field_scene::PropertyKind;

/// Stands for the property's name.
const NAME: &str = "NAME";

pub(super) struct Helper {
    /// One for each overload.
    declarations: &'static [&'static str],
    pub(super) summary: &'static str,
}

impl Helper {
    pub(super) fn declarations(&self, property: &str) -> String {
        self.declarations.join("\n").replace(NAME, property)
    }

    pub(super) fn name(&self, property: &str) -> String {
        let before_parameters = self.declarations[0].split('(').next().unwrap_or_default();
        before_parameters.rsplit(' ').next().unwrap_or_default().replace(NAME, property)
    }
}

/// What the property is for, and its helpers.
pub(super) fn of(kind: PropertyKind) -> (&'static str, &'static [Helper]) {
    match kind {
        PropertyKind::Random => ("Random numbers, with the same bits on every device.", RANDOM),
        PropertyKind::Index => ("The invocation's index in a dispatch of any shape.", INDEX),
        PropertyKind::Assert => ("Assertions, which the guard reports.", ASSERT),
        PropertyKind::Probe => ("A probe, which counts and samples the values that it is given.", PROBE),
        PropertyKind::Stats => {
            ("Statistics: moments and quantiles by channel, which the next step can read.", STATS)
        }
        PropertyKind::Pool => {
            ("A pool of bodies, whose births and deaths take effect when the step ends.", POOL)
        }
        PropertyKind::Neighbours => ("A grid that finds the points near any position.", NEIGHBOURS),
    }
}

const fn helper(declarations: &'static [&'static str], summary: &'static str) -> Helper {
    Helper { declarations, summary }
}

#[rustfmt::skip]
const RANDOM: &[Helper] = &[
    helper(&["vec4 fieldRandomUniform(uint seed, uint stream, uint index)",
             "vec4 fieldRandomUniform(uvec2 seed, uvec2 stream, uvec2 index)"],
        "Four independent uniforms, strictly between 0 and 1. The same arguments always give the same four."),
    helper(&["vec4 fieldRandomNormal(uint seed, uint stream, uint index)",
             "vec4 fieldRandomNormal(uvec2 seed, uvec2 stream, uvec2 index)"],
        "Four independent standard normals. The same arguments always give the same four."),
    helper(&["uvec4 fieldRandomBits(uint seed, uint stream, uint index)",
             "uvec4 fieldRandomBits(uvec2 seed, uvec2 stream, uvec2 index)"],
        "Four independent words of random bits. The same arguments always give the same four."),
    helper(&["float fieldUniformFromBits(uint bits)"], "Turns random bits into a uniform, strictly between 0 and 1."),
    helper(&["float fieldNormalFromBits(uint bits)"], "Turns random bits into a standard normal."),
    helper(&["uint fieldBelowFromBits(uint bits, uint bound)"], "Turns random bits into an integer below `bound`."),
    helper(&["uvec4 fieldPhilox(uvec4 counter, uvec2 key)"], "One block of Philox-4x32-10."),
];

#[rustfmt::skip]
const INDEX: &[Helper] = &[
    helper(&["uint fieldIndex()"], "This invocation's index in its whole dispatch, with x running fastest."),
];

#[rustfmt::skip]
const ASSERT: &[Helper] = &[
    helper(&["void fieldAssert(bool condition)"], "The guard reports a fault here if the condition is false."),
];

#[rustfmt::skip]
const PROBE: &[Helper] = &[
    helper(&["void NAME(T value)"],
        "Gives the probe a value. `T` is `float`, `int`, `uint` or a vector of one of them, and is the same for a whole step."),
];

#[rustfmt::skip]
const STATS: &[Helper] = &[
    helper(&["void NAMERecord(uint channel, float value)", "void NAMERecord(int channel, float value)"],
        "Adds a value to a channel."),
    helper(&["void NAMERecordVec4(uint firstChannel, vec4 value)"], "Adds the four lanes to four channels in a row."),
    helper(&["FieldScalarStats NAMERead(uint channel)"],
        "The channel's counts and moments in the last step that recorded, such as `mean`, `variance`, `min` and `max`."),
    helper(&["float NAMEQuantile(uint channel, float q)"],
        "The channel's quantile `q`, from 0 to 1, in the last step that recorded."),
    helper(&["float NAMECdf(uint channel, float value)"],
        "The share of the channel's values that were at most `value`, in the last step that recorded."),
    helper(&["float NAMESmoothedMean(uint slot, uint channel, float halfLife)"],
        "The channel's mean, smoothed with a half-life in steps. `slot` is where the smoothed value is kept."),
    helper(&["float NAMESmoothedQuantile(uint slot, uint channel, float q, float halfLife)"],
        "The channel's quantile `q`, smoothed with a half-life in steps. `slot` is where the smoothed value is kept."),
];

#[rustfmt::skip]
const POOL: &[Helper] = &[
    helper(&["uint NAMECapacity()"], "How many places the pool has."),
    helper(&["uint NAMECount()"], "How many bodies are alive."),
    helper(&["uint NAMEPlace(uint n)"], "The place of the n-th living body, for `n` below the count."),
    helper(&["uvec2 NAMEId(uint place)"], "The id of the body in a place. If none lives there, it is an id that is not alive."),
    helper(&["bool NAMEIsAlive(uvec2 id)"], "Whether that very body lives, and not only another in its place."),
    helper(&["bool NAMEKill(uvec2 id)"], "Kills the body when the step ends. It is true for the one call that does so."),
    helper(&["bool NAMESpawn(out uvec2 id)"], "A birth in any free place, which is `id.x`. It is false if the pool is full."),
    helper(&["bool NAMESpawnNth(uint n, out uvec2 id)"],
        "A birth in the n-th lowest free place, which is `id.x`. It is false if there is none, or another birth has it."),
    helper(&["const uvec2 NAMENobody"], "The id that is never alive. A refused birth gets it."),
];

#[rustfmt::skip]
const NEIGHBOURS: &[Helper] = &[
    helper(&["FieldNeighbour NAMEFrom(vec3 position)", "FieldNeighbour NAMEFrom(vec4 position)", "FieldNeighbour NAMEFrom(vec2 position)"],
        "Starts a query for the points that are closer than the radius to any position."),
    helper(&["bool NAMENext(inout FieldNeighbour n)"],
        "Gives `n` the next neighbour's `index`, `rank`, `offset` and `distance2`. It is false when there are no more."),
    helper(&["uint NAMECount()"], "How many points are in the grid."),
    helper(&["uint NAMEOrder(uint rank)"], "The index of the point of this rank. Queries are fastest in this order."),
    helper(&["vec3 NAMEPosition(uint rank)"], "The position of the point of this rank, as it was when the grid was built."),
    helper(&["float NAMERadius()"], "The radius of every query."),
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use field_glsl::{Compiler, Source};

    use super::*;

    fn listed(kind: PropertyKind) -> BTreeSet<String> {
        of(kind).1.iter().flat_map(|helper| helper.declarations).map(|it| it.replace(NAME, "own")).collect()
    }

    /// The unindented lines of code between the marks of the public parts.
    fn public_lines(glsl: &str) -> impl Iterator<Item = &str> {
        let parts = glsl
            .split("#pragma field_public")
            .skip(1)
            .filter_map(|it| it.split("#pragma field_private").next());
        parts.flat_map(str::lines).filter(|line| line.starts_with(char::is_alphabetic))
    }

    fn declared<'a>(lines: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
        let heads = lines
            .filter(|line| !line.starts_with("struct "))
            .filter_map(|line| line.split(['{', '=', ';']).next());
        let unpasted = |head: &str| match head.split_once("FIELD_STATS_OWN_NAME(") {
            Some((ty, rest)) => format!("{ty}own{}", rest.replacen(')', "", 1)),
            None => head.replace("fieldAssert_", ""),
        };
        heads.map(|head| unpasted(head).trim().to_owned()).collect()
    }

    /// What a built-in property declares, but for the names with a `_`, which are private.
    fn built_in(name: &str) -> BTreeSet<String> {
        let shader = Source::text("a.comp", format!("#version 450\n{{% property \"{name}\" %}}\n"));
        let text = Compiler::new().expand(&shader).unwrap().text().unwrap();
        let is_public = |line: &&str| {
            let words = Vec::from_iter(line.split('(').next().unwrap().split(' '));
            matches!(words[..], [ty, name] if !ty.is_empty() && ty != "return" && name.starts_with("field") && !name.contains('_'))
        };
        declared(text.lines().filter(is_public))
    }

    #[test]
    fn the_helpers_are_just_what_the_properties_declare() {
        assert_eq!(listed(PropertyKind::Random), built_in("fieldRandom"));
        assert_eq!(listed(PropertyKind::Index), built_in("fieldIndex"));
        assert_eq!(listed(PropertyKind::Assert), built_in("fieldAssert"));
        let (stats, pool) = (field_stats::Stats::glsl_for("own", 0), field_pool::Pool::glsl_for("own", 0));
        let with_an_index = |glsl: &str| &declared(public_lines(glsl)) - &listed(PropertyKind::Index);
        assert_eq!(listed(PropertyKind::Stats), with_an_index(&stats.unwrap()));
        assert_eq!(listed(PropertyKind::Pool), with_an_index(&pool.unwrap()));
        let grid = field_neighbours::Neighbours::glsl_for("own", 0);
        assert_eq!(listed(PropertyKind::Neighbours), with_an_index(&grid.unwrap()));
    }

    #[test]
    fn a_probe_is_one_function_for_the_types_that_its_summary_names() {
        let glsl = field_probe::Probe::glsl_for("own", 0).unwrap();
        let overloads = public_lines(&glsl).filter(|line| !line.contains("fieldIndex"));
        let types =
            overloads.map(|line| line.strip_prefix("FIELD_PROBE_TAKES(").unwrap().split(',').next().unwrap());
        assert_eq!(
            Vec::from_iter(types).join(" "),
            "float vec2 vec3 vec4 int ivec2 ivec3 ivec4 uint uvec2 uvec3 uvec4"
        );
    }
}
