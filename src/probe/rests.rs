//! An unrecognised input is held inactive. If no data gets through, the opposite value is tried.

use std::cmp::Reverse;

use stallproof_support::text::list;

use crate::design::Value;
use crate::interface::{Control, Interface, Stated};
use crate::testbench::{Setup, Stimulus};
use crate::trial::{Context, Run};

/// How many pairs of inputs are flipped together, beside each one alone and all of them.
const PAIRS: usize = 32;
/// The edges over which the settings that work are compared. Of two as fast, the first is taken.
const RACE: u32 = 256;

pub fn learn(context: &Context, setup: &mut Setup) {
    let is_open = |control: &Control| {
        !control.is_flush && matches!(control.stated, None | Some(Stated::Free))
    };
    let controls = &setup.interface.controls;
    let open: Vec<_> = (0..controls.len()).filter(|&index| is_open(&controls[index])).collect();
    if open.is_empty() || passes_anything(context, setup.clone()) {
        return;
    }
    let singles = open.iter().map(|&index| vec![index]);
    let pairs = open
        .iter()
        .enumerate()
        .flat_map(|(at, &first)| open[at + 1..].iter().map(move |&second| vec![first, second]));
    let flipped = singles.chain(pairs.take(PAIRS)).chain([open.clone()]).map(|flips| {
        let mut interface = setup.interface.clone();
        for index in flips {
            let Control { signal, rest, .. } = &mut interface.controls[index];
            *rest = if *rest == Value::default() {
                Value::ones(signal.width)
            } else {
                Value::default()
            };
        }
        interface
    });
    // Several settings may work, as in a rate limiter, so the fastest is taken.
    let deliveries = |interface: &Interface| {
        let mut other = Setup { interface: interface.clone(), ..setup.judging(&[]) };
        // There are many tries, so each gets the shortest wait.
        other.sizing.weight = u32::MAX;
        let count = |run: &mut Run| run.hold(Stimulus::STREAM, RACE).map_or(0, |()| run.deliveries);
        passes_anything(context, other.clone())
            .then(|| context.run(&other, &context.singles(&other), count))
    };
    // A transform may give nothing for these items, and still need its enable to take them.
    let accepts = |interface: &Interface| {
        let other = Setup { interface: interface.clone(), ..setup.judging(&[]) };
        let count = |run: &mut Run| run.hold(Stimulus::STREAM, RACE).map(|()| run.accepts).ok();
        context.run(&other, &context.singles(&other), count)
    };
    let fastest = |items: &dyn Fn(&Interface) -> Option<u32>, first: Option<Interface>| {
        let working =
            first.into_iter().chain(flipped.clone()).filter_map(|it| Some((items(&it)?, it)));
        working
            .min_by_key(|(items, _)| Reverse(*items / (RACE / 8)))
            .map(|(_, interface)| interface)
    };
    let unchanged = || setup.profile().has_reference().then(|| setup.interface.clone());
    if let Some(interface) =
        fastest(&deliveries, None).or_else(|| fastest(&accepts, Some(unchanged()?)))
    {
        setup.interface = interface;
    }
    let held = open.iter().map(|&index| &setup.interface.controls[index]);
    let held = list(held.map(|it| format!("{}={}", setup.interface.name(it.signal), it.rest)));
    explain!(
        context,
        "nothing passed with every input inactive, so other values were tried; they rest at {held}"
    );
}

fn passes_anything(context: &Context, setup: Setup) -> bool {
    let mut setup = setup.judging(&[]);
    let passes = |setup: &Setup| {
        let delivers = |run: &mut Run| run.wait_for(Stimulus::STREAM, |edge| edge.delivered.any());
        context.run(setup, &context.singles(setup), delivers).unwrap_or(false)
    };
    // A one-hot select of 0 picks nothing, so try again with 1.
    passes(&setup)
        || setup.interface.selector.as_mut().map(|selector| selector.values.fill(1)).is_some()
            && passes(&setup)
}
