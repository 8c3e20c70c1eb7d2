use crate::sandbox::Sandbox;

#[test]
fn eval_prints_four_numbers_on_a_line() {
    let sandbox = Sandbox::new();
    let eval =
        |program, input| sandbox.call(&["stack", "eval", program, "--input", input]).succeeded().stdout;
    assert_eq!(eval("input xyz 0.5 *", "-1,2,3,4"), "-0.5 1 1.5 0.5\n");
    assert_eq!(eval("-2 *", "1, 2, 3, 1e20"), "-2 -4 -6 -2e20\n");
    sandbox.write("my force.stack", "\u{feff}# größer\r\ninput\t\u{2212}1\u{a0}+\r\n");
    assert_eq!(eval("@my force.stack", "1,2,3,4"), "0 1 2 3\n");

    sandbox.line("stack eval ?pc.dt --input 0,0,0,0").failed_with(&["--external pc.dt="]);
    assert_eq!(sandbox.line("stack eval ?pc.dt --input 0,0,0,0 --external pc.dt=2").stdout, "2 2 2 2\n");
}

#[test]
fn only_an_error_fails_a_check() {
    let sandbox = Sandbox::new();
    let problem = sandbox.call(&["stack", "check", ": half =v <v 0.5 * ; 2 half"]).succeeded();
    assert!(problem.stdout.contains("definition `half` ends with 2 values on the stack, not 1"));
    sandbox
        .call(&["stack", "check", ": fbm3 dup ;"])
        .failed_with(&["Definition 'fbm3' shadows a built-in StackSL word"]);
    sandbox.line("stack glsl nosie3").failed_with(&["noise3"]);
    sandbox.line("stack check @absent.stack").failed_with(&["absent.stack"]);
    assert!(sandbox.line("stack glsl sin").succeeded().stdout.contains("vec4 force(vec4 force_in)"));
}
