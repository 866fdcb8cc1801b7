//! Working under `ulimit -v`, which counts memory that is only reserved.

/// If the process has such a cap, makes new threads reserve little, and gives what their stacks may take together.
#[cfg(unix)]
#[expect(unsafe_code, reason = "std cannot read a resource limit")]
pub(crate) fn economize() -> Option<usize> {
    let mut cap = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    if unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut cap) } != 0 || cap.rlim_cur == libc::RLIM_INFINITY {
        return None;
    }
    // Each of glibc's arenas reserves 64 MiB, and a new thread makes one even if another allocator does the work.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes plain numbers, and holds the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
    usize::try_from(cap.rlim_cur / 4).ok()
}

#[cfg(not(unix))]
pub(crate) fn economize() -> Option<usize> {
    None
}
