//! Link-time hooks. They are macros because they must expand in the crate that is linked.

/// Calls `$function` when any program that links the calling crate starts, before its `main`.
///
/// This is how a test binary, whose `main` is not ours, can be started again as a simulator.
#[macro_export]
macro_rules! before_main {
    ($function:path) => {
        const _: () = {
            extern "C" fn hook() {
                $function();
            }
            #[used]
            #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
            #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
            static HOOK: extern "C" fn() = hook;
        };
    };
}

/// The [`Model`](crate::Model) that the calling crate's build script passed to
/// [`link`](crate::link).
#[macro_export]
macro_rules! linked_model {
    () => {{
        unsafe extern "C" {
            fn stallproof_create(
                seed: ::std::ffi::c_int,
                waveform: *const ::std::ffi::c_char,
            ) -> *mut ::std::ffi::c_void;
        }
        let manifest = include_str!(concat!(env!("OUT_DIR"), "/manifest.json"));
        // SAFETY: `link` wrote this manifest along with the adapter that defines the function.
        unsafe { $crate::Model::linked(manifest, stallproof_create) }
    }};
}
