//! `kernelc fmt`

use crate::shell::Shell;

const UNTIDY: &str = "A = 1\nB=2 #two";
const TIDY: &str = "A = 1\nB = 2  # two";

#[test]
fn check_changes_nothing() {
    let shell = Shell::new();
    shell.write("a.k", UNTIDY);
    shell.says(1, "kernelc fmt --check a.k", "a.k:2 is not formatted");
    assert_eq!(shell.run("cat a.k"), UNTIDY);
    assert_eq!(shell.run("kernelc fmt - < a.k"), TIDY);
    assert_eq!(shell.run("kernelc fmt a.k a.k && kernelc fmt --check a.k && cat a.k"), TIDY);
}

#[test]
fn a_file_with_an_error_stays_and_the_others_are_formatted() {
    let shell = Shell::new();
    let refused: [(_, &[u8], _); 3] =
        [("open.k", b"A=(1", "open.k:1:3"), ("latin.k", b"A=1 #\xe9", "not UTF-8"), ("k.py", b"A=1", "is Python")];
    for (name, bytes, words) in refused {
        shell.write(name, bytes);
        shell.write("a.k", UNTIDY);
        shell.says(1, &format!("kernelc fmt {name} a.k"), words);
        assert_eq!((&shell.files(".")[name][..], &*shell.run("cat a.k")), (bytes, TIDY));
    }
    shell.says(1, "kernelc fmt missing.k", "cannot read `missing.k`");
}

#[test]
fn a_link_and_the_permissions_stay() {
    let shell = Shell::new();
    shell.write("a.k", UNTIDY);
    shell.run("chmod 640 a.k && ln -s a.k link.k && kernelc fmt link.k && test -L link.k");
    assert_eq!(shell.run("ls -l a.k | cut -c 1-10; cat a.k"), format!("-rw-r-----\n{TIDY}"));
}

#[test]
fn comments_switch_it_off() {
    let shell = Shell::new();
    let table = "# fmt: off\nA = [1,  0,\n     0, -1]\n\n\n\n#as it is\nB=1\n# fmt: on\n";
    let helper = |indent: &str, last: &str| {
        let body = ["y=x  # why # fmt: skip", "# fmt: off", "if x:  y=2", "return  y"];
        format!("def f(x):\n{}{last}\n", body.map(|line| format!("{indent}{line}\n")).concat())
    };
    shell.write("a.k", format!("{table}D=3\n{}", helper("  ", "E=4")));
    let tidy = format!("{table}D = 3\n\n\n{}", helper("    ", "\n\nE = 4"));
    assert_eq!(shell.run("kernelc fmt a.k && kernelc fmt --check a.k && cat a.k"), tidy.trim_end());
}
