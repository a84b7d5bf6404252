//! Reads a file of vectors: JSON lines, each an item of one stream or the settings for a new run.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use serde_json::value::RawValue;
use stallproof_support::nearest;
use stallproof_support::text::{count, printable, quote};

use crate::catalogue::{Refusable, Refusal, Refused};
use crate::design::Value;
use crate::interface::{FieldKind, Interface, Side, Stream};
use crate::trial::spool::{Section, Spool};

/// The format that a line `{"version": N}` may state.
pub const VERSION: u32 = 1;
/// The widest payload fits many times, even in binary.
const MOST_LINE_BYTES: u64 = 1 << 20;
const MOST_SECTIONS: usize = 1 << 12;

/// `named` is the interface as the names gave it, before any probe took a setting for payload.
pub fn read(path: &Path, name: &str, interface: &Interface, named: &Interface) -> Refusable<Spool> {
    let refused = |message: String| Refused::new(Refusal::BadReference, printable(&message));
    let unreadable = |error| refused(format!("cannot read the vectors in {name}: {error}"));
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    let mut reader = Reader::new(interface, named).map_err(unreadable)?;
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        let read = (&mut file).take(MOST_LINE_BYTES).read_until(b'\n', &mut line);
        if read.map_err(unreadable)? == 0 {
            break;
        }
        reader.line(&line).map_err(|cause| refused(format!("{name}, line {number}: {cause}")))?;
    }
    let spool = reader.finish(name).map_err(unreadable)?;
    match (0..interface.sources.len()).any(|source| spool.has_items(source)) {
        true => Ok(spool),
        false => Err(refused(format!(
            "{name} has no input item; write one on each line, such as {{\"{}\": 3}}",
            interface
                .sources
                .iter()
                .flat_map(|it| &it.fields)
                .next()
                .map_or("in_data".into(), |it| interface.name(it.signal))
        ))),
    }
}

struct Reader<'a> {
    interface: &'a Interface,
    streams: Vec<&'a Stream>,
    /// The streams that have each field, with its index in them.
    fields: BTreeMap<String, Vec<(usize, usize)>>,
    /// The inputs that a line of settings may give, by name.
    settings: BTreeMap<&'a str, usize>,
    files: Vec<BufWriter<File>>,
    sections: Vec<Section>,
    section: Section,
}

/// A source's record is its row. A sink's has a bit for each field that the line gave, too.
fn record_words(stream: &Stream) -> usize {
    stream.words() + if stream.side == Side::Sink { stream.fields.len() / 64 + 1 } else { 0 }
}

impl<'a> Reader<'a> {
    fn new(interface: &'a Interface, named: &'a Interface) -> io::Result<Self> {
        let streams: Vec<_> = interface.streams().collect();
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for (stream, own) in streams.iter().enumerate() {
            for (index, field) in own.fields.iter().enumerate() {
                fields.entry(interface.name(field.signal)).or_default().push((stream, index));
            }
        }
        let held = named.controls.iter().filter(|control| control.stated.is_none());
        Ok(Self {
            settings: held.map(|it| (named.port_name(it.signal), it.signal.port)).collect(),
            files: streams
                .iter()
                .map(|_| tempfile::tempfile().map(BufWriter::new))
                .collect::<io::Result<_>>()?,
            section: Section { settings: BTreeMap::new(), streams: vec![0..0; streams.len()] },
            sections: Vec::new(),
            interface,
            streams,
            fields,
        })
    }

    fn line(&mut self, line: &[u8]) -> Result<(), String> {
        if line.len() as u64 == MOST_LINE_BYTES {
            return Err("it is longer than 1 MiB; write one item on each line".into());
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Ok(());
        }
        let entries: Entries = serde_json::from_slice(line).map_err(|error| match line.contains(&0) {
            true => "the file is not UTF-8; save it as that".to_owned(),
            false => format!("it is not one JSON object of ports and values, such as {{\"in_data\": 3}} ({})", error.to_string().replace(" line 1", "")),
        })?;
        let is_known =
            |name: &str| self.fields.contains_key(name) || self.settings.contains_key(name);
        match &entries.0[..] {
            [] => Err("it names no port".into()),
            [(key, version)] if key == "version" && !is_known(key) => match version.get().parse() {
                Ok(1..=VERSION) => Ok(()),
                _ => Err(format!(
                    "these vectors have version {version}, and this release reads {VERSION}; upgrade stallproof"
                )),
            },
            all if all.iter().all(|(name, _)| self.settings.contains_key(&**name)) => self.set(all),
            all => self.item(all),
        }
    }

    /// Starts a section with these settings, unless the one under way has no items yet.
    fn set(&mut self, entries: &[(String, &RawValue)]) -> Result<(), String> {
        if self.section.items() > 0 {
            self.sections.push(self.section.clone());
            self.section.streams.iter_mut().for_each(|items| items.start = items.end);
        }
        if self.sections.len() == MOST_SECTIONS {
            return Err(format!(
                "the settings change more than {MOST_SECTIONS} times; if `{0}` travels with each item, pass --port {1}",
                entries[0].0,
                quote(format!("in_data={}", entries[0].0))
            ));
        }
        for (name, text) in entries {
            let port = self.settings[&**name];
            let value = self.value(name, text, port, self.interface.ports[port].width)?;
            self.section.settings.insert(port, value);
        }
        Ok(())
    }

    fn item(&mut self, entries: &[(String, &RawValue)]) -> Result<(), String> {
        let places = |name: &String| self.fields.get(name).ok_or_else(|| self.unknown(name));
        let places = entries.iter().map(|(name, _)| places(name)).collect::<Result<Vec<_>, _>>()?;
        let index_in = |places: &[(usize, usize)], stream| {
            places.iter().find(|it| it.0 == stream).map(|it| it.1)
        };
        let has_all = |stream: &usize| places.iter().all(|it| index_in(it, *stream).is_some());
        let Some(id) = places[0].iter().map(|it| it.0).find(has_all) else {
            let other = places.iter().position(|it| index_in(it, places[0][0].0).is_none());
            return Err(format!(
                "`{}` and `{}` belong to different streams; give each item a line of its own",
                entries[0].0,
                entries[other.unwrap_or(0)].0
            ));
        };
        let stream = self.streams[id];
        let mut record = vec![0; record_words(stream)];
        for field in &stream.fields {
            let set = self
                .section
                .settings
                .get(&field.signal.port)
                .map(|it| it.words(field.signal.width));
            let is_mask = matches!(field.kind, FieldKind::Keep | FieldKind::Strobe);
            let usual = is_mask.then(|| Value::ones(field.signal.width).words(field.signal.width));
            if let Some(words) = set.or(usual) {
                record[field.words.clone()].copy_from_slice(&words);
            }
        }
        for (at, ((name, text), places)) in entries.iter().zip(places).enumerate() {
            if entries[..at].iter().any(|(earlier, _)| earlier == name) {
                return Err(format!("it gives `{name}` twice"));
            }
            let index = index_in(places, id).unwrap_or(0);
            let field = &stream.fields[index];
            let value = self.value(name, text, field.signal.port, field.signal.width)?;
            record[field.words.clone()].copy_from_slice(&value.words(field.signal.width));
            if stream.side == Side::Sink {
                record[stream.words() + index / 64] |= 1 << (index % 64);
            }
        }
        self.section.streams[id].end += 1;
        let written =
            record.iter().try_for_each(|word| self.files[id].write_all(&word.to_le_bytes()));
        written.map_err(|error| format!("cannot keep the items in a temporary file: {error}"))
    }

    fn value(&self, name: &str, text: &RawValue, port: usize, width: u32) -> Result<Value, String> {
        let text = text.get().trim_matches('"');
        let parse =
            |text: &str| text.parse::<Value>().map_err(|cause| format!("`{name}`: {cause}"));
        let too_wide =
            || format!("{text} is too wide for `{name}`, which has {}", count(width, "bit"));
        let value = match (text, text.strip_prefix('-')) {
            ("true", _) => 1.into(),
            ("false", _) => 0.into(),
            (_, Some(size)) => parse(size)?.negated(width).ok_or_else(too_wide)?,
            _ => parse(text)?,
        };
        match self.interface.range_of(port) {
            _ if !value.fits(width) => Err(too_wide()),

            Some(range) if !range.contains(&value) => {
                Err(format!("`{name}` is {value}, which is outside its --range {range}"))
            }
            _ => Ok(value),
        }
    }

    fn unknown(&self, name: &str) -> String {
        let (interface, flag) = (self.interface, |role| quote(format!("{role}={name}")));
        let port = interface.ports.iter().position(|port| port.name == name);
        match port.map(|port| interface.other_outputs().any(|it| it.port == port)) {
            _ if self.settings.contains_key(name) => format!(
                "`{name}` is a setting, which needs a line of its own; if it travels with each item, pass --port {}",
                flag("in_data")
            ),
            Some(true) => format!(
                "`{name}` is no part of a stream; if it comes with each item, pass --port {}",
                flag("out_data")
            ),
            Some(false) => format!("`{name}` is no payload of a stream; leave it out"),
            None => format!(
                "{} has no port `{name}`{}",
                interface.top,
                nearest(name, self.fields.keys().map(String::as_str))
            ),
        }
    }

    fn finish(mut self, name: &str) -> io::Result<Spool> {
        self.sections.push(self.section);
        let files = self.files.into_iter().zip(self.streams);
        let streams = files.map(|(file, stream)| Ok((file.into_inner()?, record_words(stream))));
        Ok(Spool {
            name: name.into(),
            sections: self.sections,
            streams: streams.collect::<io::Result<_>>()?,
        })
    }
}

/// A line's ports and values in their order. Numbers stay text, since they may have any width.
#[serde_with::serde_as]
#[derive(serde::Deserialize)]
struct Entries<'a>(
    #[serde(borrow)]
    #[serde_as(as = "serde_with::Map<_, _>")]
    Vec<(String, &'a RawValue)>,
);
