//! `fieldstate completions`.

use crate::sandbox::Sandbox;

#[test]
fn each_shell_gets_a_script_without_the_hidden_command() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = sandbox.call(&["completions", shell]).succeeded().stdout;
        assert!(script.contains("allow-changes") && !script.contains("compile-for-parent"), "{shell}");
    }
    assert_eq!(sandbox.line("completions csh").status, Some(2));
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_paths_and_scenes() {
    let sandbox = Sandbox::new();
    sandbox.write("my run.npz", "");
    for (words, offers) in [
        ("me", "merge"),
        ("stack e", "eval"),
        ("run flock --hea", "--headless"),
        ("run --res", "--resume\n--restart-stats"),
        ("run --resume my", "my run.npz"),
        ("run --steps my", "my"),
        ("new mine --from ph", "physarum"),
        // With no offer, bash completes a path by itself.
        ("run my", ""),
    ] {
        // This calls the function that the script has registered, as the Tab key does.
        let script = format!(
            r#"eval "$("$0" completions bash)"
            [[ $(complete -p fieldstate) =~ -o\ default.*-F\ ([^ ]+) ]] || exit 1
            COMP_WORDS=(fieldstate {words})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            "${{BASH_REMATCH[1]}}" fieldstate "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            printf '%s\n' "${{COMPREPLY[@]}}""#
        );
        assert_eq!(sandbox.script(&script).succeeded().stdout.trim_end(), offers, "{words}");
    }
}
