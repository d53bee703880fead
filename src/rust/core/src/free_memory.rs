//! How much more memory this process can use.

use std::fs::read_to_string;
use std::path::Path;

/// Linux and macOS grant memory that they do not have, and then kill the process that uses it. So
/// asking the allocator is not enough.
pub fn free_memory() -> f64 {
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let in_groups = free_in_groups(&groups, Path::new("/sys/fs/cgroup"));
    free_on_host().into_iter().chain(in_groups).min().map_or(f64::INFINITY, |bytes| bytes as f64)
}

fn free_on_host() -> Option<u64> {
    cfg_select! {
        unix => {
            let mut system = sysinfo::System::new().ok()?;
            system.refresh_memory();
            // A system that does not answer reads as having no memory at all.
            (system.total_memory() > 0).then(|| system.available_memory() + system.free_swap())
        }
        // Windows does not overcommit, so an allocation there fails if the memory is not free.
        _ => None,
    }
}

/// Where one version of Linux's control groups keeps its figures.
struct Layout {
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// Cached files count as used, but the kernel gives them up before it kills anything.
    cache: [&'static str; 2],
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cache: ["total_active_file", "total_inactive_file"],
    },
    Layout {
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        cache: ["active_file", "inactive_file"],
    },
];

/// The least room in the process's control groups and those above them, where Slurm, systemd and
/// containers set their limits. sysinfo reads only the top group, and counts cached files as used.
fn free_in_groups(groups: &str, mount: &Path) -> Option<u64> {
    let rooms = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let layout = LAYOUTS
            .iter()
            .find(|layout| controllers.split(',').any(|name| name == layout.controller))?;
        let folder = |group| mount.join(layout.controller).join(group);
        Path::new(group).ancestors().filter_map(|group| layout.room(&folder(group))).min()
    });
    rooms.min()
}

impl Layout {
    fn room(&self, folder: &Path) -> Option<u64> {
        let read = |name| read_to_string(folder.join(name)).ok();
        let number = |name| read(name)?.trim().parse::<u64>().ok();
        // For no limit, version 2 says "max" and version 1 a number near 2^63.
        let limit = number(self.limit).filter(|&limit| limit < 1 << 62)?;
        let cached: u64 = (read("memory.stat").unwrap_or_default().lines())
            .filter_map(|line| line.split_once(' ').filter(|(key, _)| self.cache.contains(key)))
            .filter_map(|(_, bytes)| bytes.parse::<u64>().ok())
            .sum();
        Some((limit + cached).saturating_sub(number(self.usage)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free_with(name: &str, groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        let mount = std::env::temp_dir().join(format!("rforest-{name}-{}", std::process::id()));
        for (path, text) in files {
            std::fs::create_dir_all(mount.join(path).parent().unwrap()).unwrap();
            std::fs::write(mount.join(path), text).unwrap();
        }
        let free = free_in_groups(groups, &mount);
        std::fs::remove_dir_all(mount).unwrap();
        free
    }

    #[test]
    fn a_limit_above_the_own_group_counts_less_what_is_in_use() {
        let files = [
            ("job/step/memory.max", "max\n"),
            ("job/step/memory.current", "100\n"),
            ("job/memory.max", "1000\n"),
            ("job/memory.current", "700\n"),
            ("job/memory.stat", "anon 640\nfile 60\ninactive_file 40\nactive_file 10\n"),
            ("other/memory.max", "5\n"),
            ("other/memory.current", "5\n"),
        ];
        assert_eq!(free_with("nested", "0::/job/step\n", &files), Some(350));
        assert_eq!(free_with("unlimited", "0::/\n", &files), None);
    }

    #[test]
    fn version_one_is_read_from_the_host_and_from_a_container() {
        let groups = "5:cpu,cpuacct:/other\n4:memory:/slurm/job\n0::/\n";
        let host = [
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/slurm/job/memory.limit_in_bytes", "1000\n"),
            ("memory/slurm/job/memory.usage_in_bytes", "900\n"),
            ("memory/slurm/job/memory.stat", "inactive_file 1\ntotal_inactive_file 300\n"),
        ];
        assert_eq!(free_with("host", groups, &host), Some(400));
        // A container sees its own group at the top.
        let container =
            [("memory/memory.limit_in_bytes", "500\n"), ("memory/memory.usage_in_bytes", "600\n")];
        assert_eq!(free_with("container", groups, &container), Some(0));
    }

    #[test]
    fn a_modest_request_is_granted_and_a_vast_one_is_not() {
        assert_eq!(crate::ensure_memory(5e7), Ok(()));
        #[cfg(unix)]
        assert_eq!(crate::ensure_memory(1e13), Err(crate::Error::Memory(1e13)));
        assert!(crate::ensure_memory(1e18).is_err());
    }
}
