//! Applies `--range` to the inputs of a transform.

use stallproof_support::text::count;

use super::pool::Pool;
use crate::catalogue::{Refusable, refuse_as};
use crate::design::Kind;
use crate::interface::block::Interface;
use crate::interface::stream::FieldKind;

pub fn apply(pool: &Pool, interface: &mut Interface) -> Refusable<()> {
    for (name, range) in &pool.settings.reference.range {
        let port = pool.find(name, "--range")?;
        if interface.kind != Kind::Transform {
            refuse_as!(
                Unsupported,
                "--range {name}: {} hands its items on, and is checked for every value",
                pool.top
            );
        }
        let fields = interface.sources.iter().flat_map(|source| &source.fields);
        let payload = fields.filter(|it| it.kind <= FieldKind::Sideband).map(|it| it.signal);
        let open = interface.controls.iter().filter(|it| it.stated.is_none() && !it.is_flush);
        let Some(signal) = payload.chain(open.map(|it| it.signal)).find(|it| it.port == port)
        else {
            refuse_as!(
                BadFlag,
                "--range {name}: only data, a sideband or a setting can have a range, and not one that is tied, free or ignored"
            );
        };
        if !range.high.fits(signal.width) {
            refuse_as!(
                BadFlag,
                "--range {name}={range}: `{name}` has only {}",
                count(signal.width, "bit")
            );
        }
        for control in interface.controls.iter_mut().filter(|it| it.signal == signal) {
            control.is_setting = true;
            control.rest = if range.contains(&control.rest) {
                control.rest.clone()
            } else {
                range.low.clone()
            };
        }
        interface.ranges.push((port, range.clone()));
    }
    Ok(())
}
