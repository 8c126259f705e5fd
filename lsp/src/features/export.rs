//! A shader as a unit test for Mesa.
//!
//! ```text
//! 32 %3 = iadd %1, %2        nir_def *v3 = nir_iadd(b, v1, v2);
//! ```

use nir_export::{Mesa, Test};
use nir_ir::Source;
use nir_ir::ops::Release;
use nir_passes::Refusal;

use crate::mesa::{Call, Checkout, Library};

/// Without a checkout a test is for this release, unless a later one must have printed the shader.
const USUAL_RELEASE: Release = Release(26, 0);

/// `file` names the test. The shader must be valid.
pub(crate) fn test(
    source: &Source,
    checkout: Option<&Checkout>,
    file: &str,
    call: Option<&Call>,
    remark: Option<&str>,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<String, Refusal> {
    // A checkout that is not built still tells the release.
    let library = checkout.and_then(|checkout| Library::open(checkout, is_cancelled).ok());
    let release = checkout.map_or(source.shader().oldest_release().max(USUAL_RELEASE), |checkout| checkout.release);
    let mut test = Test::default();
    test.name = std::path::Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    test.remark = remark;
    if let Some(call) = call {
        (test.call, test.options) = (Some(call.code.as_str()), &call.options);
    }
    nir_export::gtest(source, library.as_ref().map_or(Mesa::Release(release), Library::mesa), &test)
}
