//! Ready and valid: each end raises its signal when it likes, and an item moves when both are high.

use super::flow_control::{FlowControl, Misstep, Wires};
use crate::interface::Stream;

pub struct ReadyValid;

impl FlowControl for ReadyValid {
    #[inline(always)]
    fn drive(&mut self, wires: &mut impl Wires, stream: &Stream, wants: bool) {
        stream.input().into_iter().for_each(|input| wires.set(input, wants));
    }

    #[inline(always)]
    fn accepts(
        &mut self,
        wires: &mut impl Wires,
        source: &Stream,
        wants: bool,
    ) -> Result<bool, Misstep> {
        Ok(wants && source.ready.is_none_or(|ready| wires.is_active(ready)))
    }

    #[inline(always)]
    fn shows(
        &mut self,
        wires: &mut impl Wires,
        sink: &Stream,
        wants: bool,
    ) -> Result<(bool, bool), Misstep> {
        Ok((wires.is_active(sink.valid), wants))
    }
}
