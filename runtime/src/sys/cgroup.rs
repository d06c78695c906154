//! The CPU quota that Linux's control groups set for this process. proc(5) and cgroups(7) describe the files.

use alloc::vec::Vec;

use crate::memory::collect;

/// Gives the text of the file at a path.
type Read<'a> = &'a dyn Fn(&[u8]) -> Option<Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

/// The whole CPUs that the tightest quota allows, of the process's group and the groups above it.
pub(super) fn cpu_quota(read: Read) -> Option<usize> {
    let (groups, mounts) = (read(b"/proc/self/cgroup")?, read(b"/proc/self/mountinfo")?);
    let quota_in = |mount: &[u8]| {
        let (version, root, point) = hierarchy(mount)?;
        let own = split(&groups, b'\n').find_map(|line| group(line, version))?;
        // A container may have only its own part of the hierarchy mounted.
        let below = own.strip_prefix(root.strip_suffix(b"/").unwrap_or(&root))?;
        if below.first().is_some_and(|&byte| byte != b'/') || below.starts_with(b"/..") {
            return None;
        }
        let ends = (0..=below.len()).filter(|&end| below.get(end).is_none_or(|&byte| byte == b'/'));
        ends.filter_map(|end| quota_of(read, version, [&point, &below[..end]])).min()
    };
    split(&mounts, b'\n').filter_map(quota_in).min()
}

/// From a line of `mountinfo` that may have CPU quotas: the group at its root, and where it is mounted.
fn hierarchy(mount: &[u8]) -> Option<(Version, Vec<u8>, Vec<u8>)> {
    let mut fields = split(mount, b' ');
    let (root, point) = (fields.nth(3)?, fields.next()?);
    fields.find(|&field| field == b"-")?;
    let version = match (fields.next()?, fields.nth(1)?) {
        (b"cgroup2", _) => Version::Two,
        (b"cgroup", controllers) if has_cpu(controllers) => Version::One,
        _ => return None,
    };
    Some((version, unescaped(root)?, unescaped(point)?))
}

/// The path in a line of `/proc/self/cgroup`, if the line is for that hierarchy.
fn group(line: &[u8], version: Version) -> Option<&[u8]> {
    let mut fields = line.splitn(3, |&byte| byte == b':');
    let controllers = fields.nth(1)?;
    fields.next().filter(|_| if version == Version::Two { controllers.is_empty() } else { has_cpu(controllers) })
}

/// No quota is written as `max` or -1, which are not numbers here.
fn quota_of(read: Read, version: Version, [point, group]: [&[u8]; 2]) -> Option<usize> {
    let number = |name: &[u8], index: usize| {
        let text = read(&collect([point, group, name].into_iter().flatten().copied()).ok()?)?;
        str::from_utf8(text.split(u8::is_ascii_whitespace).nth(index)?).ok()?.parse::<usize>().ok()
    };
    match version {
        Version::One => number(b"/cpu.cfs_quota_us", 0)?.checked_div(number(b"/cpu.cfs_period_us", 0)?),
        Version::Two => number(b"/cpu.max", 0)?.checked_div(number(b"/cpu.max", 1)?),
    }
}

fn has_cpu(controllers: &[u8]) -> bool {
    split(controllers, b',').any(|name| name == b"cpu")
}

fn split(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    text.split(move |&byte| byte == separator)
}

/// `mountinfo` writes a space or a backslash as a backslash and three octal digits.
fn unescaped(path: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = path.iter().copied();
    let next = || match bytes.next()? {
        b'\\' => Some(bytes.by_ref().take(3).fold(0, |code, digit| code << 3 | digit & 7)),
        byte => Some(byte),
    };
    collect(core::iter::from_fn(next)).ok()
}

#[cfg(test)]
mod tests {
    fn quota(groups: &str, mounts: &str, files: &[(&str, &str)]) -> Option<usize> {
        let all = [&[("/proc/self/cgroup", groups), ("/proc/self/mountinfo", mounts)], files].concat();
        super::cpu_quota(&|path| all.iter().find(|file| file.0.as_bytes() == path).map(|file| file.1.into()))
    }

    #[test]
    fn version_2_takes_the_tightest_of_a_group_and_its_ancestors() {
        let mounts = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n";
        let (loose, tight, none) = ("800000 100000\n", "250000 100000\n", "max 100000\n");
        for ([top, parent, own], expected) in [
            ([none, loose, tight], Some(2)),
            ([none, tight, loose], Some(2)),
            ([loose, none, none], Some(8)),
            ([none, none, none], None),
        ] {
            let files = [("/cg/cpu.max", top), ("/cg/a/cpu.max", parent), ("/cg/a/b:c/cpu.max", own)];
            assert_eq!(quota("0::/a/b:c\n", mounts, &files), expected);
        }
        let top = [("/cg/cpu.max", tight)];
        assert_eq!(quota("0::/\n", mounts, &top), Some(2));
        assert_eq!(quota("0::/../other\n", mounts, &top), None);
    }

    #[test]
    fn version_1_in_a_container() {
        let mounts = "31 22 0:27 /pod /cg/cpuset rw - cgroup cgroup rw,cpuset\n\
                      32 22 0:28 /pod /my\\040cg rw - cgroup cgroup rw,cpu,cpuacct\n\
                      33 22 0:29 / /cg/unified rw - cgroup2 cgroup2 rw\n";
        let files = [
            ("/my cg/cpu.cfs_quota_us", "150000\n"),
            ("/my cg/cpu.cfs_period_us", "50000\n"),
            ("/my cg/job/cpu.cfs_quota_us", "-1\n"),
            ("/my cg/job/cpu.cfs_period_us", "100000\n"),
            ("/my cg/slow/cpu.cfs_quota_us", "100000\n"),
            ("/my cg/slow/cpu.cfs_period_us", "100000\n"),
        ];
        for (own, expected) in [("/pod", Some(3)), ("/pod/job", Some(3)), ("/pod/slow", Some(1)), ("/pods", None)] {
            let groups = alloc::format!("5:cpuset:/pod/slow\n4:cpu,cpuacct:{own}\n0::/\n");
            assert_eq!(quota(&groups, mounts, &files), expected, "{own}");
        }
    }
}
