//! The one cxx bridge. It speaks to `cpp/model.h`, whether the design is linked in or loaded.

#[cxx::bridge(namespace = "stallproof")]
pub(crate) mod ffi {
    #[repr(u8)]
    enum Outcome {
        Quiet,
        Stopped,
        Finished,
        Fatal,
    }

    unsafe extern "C++" {
        include!("model.h");

        type Outcome;
        type Model;

        fn port(self: &Model, index: usize) -> usize;
        fn eval(self: Pin<&mut Model>, time: u64) -> Outcome;
        fn dump(self: Pin<&mut Model>);
        fn mute(self: Pin<&mut Model>);
        fn location(self: &Model) -> *const c_char;
        fn message(self: &Model) -> *const c_char;
        fn in_initial_block(self: &Model) -> bool;
        fn loaded_files(self: &Model) -> *const c_char;
        fn snapshot_size(self: &Model) -> usize;
        /// # Safety
        /// `snapshot` must have room for `snapshot_size` bytes.
        unsafe fn save(self: &Model, snapshot: *mut u8);
        /// # Safety
        /// `snapshot` must hold `snapshot_size` bytes.
        unsafe fn load(self: Pin<&mut Model>, snapshot: *const u8);
    }

    impl UniquePtr<Model> {}
}
