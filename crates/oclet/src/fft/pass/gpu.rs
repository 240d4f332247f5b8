//! Writes a pass for a GPU.

use super::exchange::{Layout, Pattern};
use super::source::{Macros, Source};
use super::tables::{self, root};
use super::tile::Tile;
use super::{Form, Limits, Pass, Twiddle};

/// One round of butterflies.
struct Stage {
    radix: usize,
    /// The product of the earlier radices of its transform.
    span: usize,
    is_across: bool,
    /// The trips through local memory before it and after it.
    get: Option<Layout>,
    put: Option<Layout>,
}

impl Stage {
    fn reads(&self) -> Pattern {
        Pattern::Consecutive { is_across: self.is_across }
    }

    fn writes(&self) -> Pattern {
        let (is_across, span) = (self.is_across, self.span);
        Pattern::Scattered { is_across, span, block: span * self.radix }
    }

    fn write(&self, source: &mut Source, index: usize) {
        let Self { radix, span, .. } = *self;
        // The table has the powers below `low`, and the multiples of `low`.
        let low = if radix <= 4 { radix } else { (radix - 1).isqrt() + 1 };
        let powers = (1..low).chain((low..radix).step_by(low));
        let twiddles = powers.flat_map(|r| (0..span).map(move |k| root(k * r, span * radix)));
        let mut macros = Macros::default()
            .with("STAGE", index)
            .with("RADIX", radix)
            .with("SPAN", span)
            .with("ACROSS", u8::from(self.is_across))
            .with("LOW", low)
            .with("TWIDDLES_AT", source.tables.add(twiddles));
        if let Some(Layout { pitch, block, gap }) = self.get {
            macros = macros.with("GET_PITCH", pitch).with("GET_BLOCK", block).with("GET_GAP", gap);
        }
        if let Some(Layout { pitch, gap, .. }) = self.put {
            macros = macros.with("PUT_PITCH", pitch).with("PUT_GAP", gap);
        }
        source.add_template("gpu_stage.cl", include_str!("../kernels/gpu_stage.cl"), &macros);
    }
}

/// A convolution's second transform takes the radices backwards. It then starts on the very values
/// that each work-item was left with by the first.
fn stages(pass: &Pass, tile: &Tile) -> Vec<Stage> {
    let backwards = tile.radices.iter().rev().filter(|_| pass.convolves());
    let (mut stages, mut span) = (Vec::new(), 1);
    for &radix in tile.radices.iter().chain(backwards) {
        stages.push(Stage { radix, span, is_across: pass.source.is_across, get: None, put: None });
        span = if span * radix == tile.padded() { 1 } else { span * radix };
    }
    stages.last_mut().expect("there is a radix").is_across = pass.sink.is_across;
    stages
}

/// Adds the kernel to the source.
pub(super) fn write(source: &mut Source, pass: &Pass, tile: &Tile, limits: &Limits) {
    let pieces = tile.pieces(limits);
    let slot_bytes = pass.pair_bytes() / pieces;
    let mut slots = 1;
    let mut layout = |patterns| {
        let layout = Layout::choose(tile, patterns, slot_bytes, limits.local_bytes);
        slots = slots.max(layout.pitch * tile.lines);
        layout
    };

    let mut stages = stages(pass, tile);
    let last = stages.len() - 1;
    for index in 0..last {
        if stages[index + 1].span > 1 {
            let between = Some(layout([stages[index].writes(), stages[index + 1].reads()]));
            (stages[index].put, stages[index + 1].get) = (between, between);
        }
    }
    if tile.is_flat(pass, &pass.source) {
        let first = layout([Pattern::Flat { len: pass.len }, stages[0].reads()]);
        source.macros.set("SOURCE_PITCH", first.pitch);
        stages[0].get = Some(first);
    }
    let (unfolds, is_flat) = (pass.sink.form == Form::Folded, tile.is_flat(pass, &pass.sink));
    if unfolds || is_flat {
        let flat = Pattern::Flat { len: if unfolds { pass.len / 2 + 1 } else { pass.len } };
        let reads = if is_flat { flat } else { stages[last].reads() };
        let layout = layout([stages[last].writes(), reads]);
        source.macros.set("SINK_PITCH", layout.pitch);
        stages[last].put = Some(layout);
    }

    let mirrored_values = if unfolds { 2 * (pass.len / 2 + 1).div_ceil(tile.items) } else { 0 };
    for (name, value) in [
        ("PADDED", tile.padded()),
        ("ITEMS", tile.items),
        ("LINES", tile.lines),
        ("VALUES", tile.values().max(mirrored_values)),
        ("SLOTS", slots),
        ("PIECES", pieces),
        ("SINK_IS_FLAT", is_flat.into()),
    ] {
        source.macros.set(name, value);
    }
    source.macros.set("SLOT", if pieces == 1 { "Pair" } else { "Scalar" });
    source.macros.set("PHASES", phases(pass, &stages, pieces).join(" \\\n    "));
    if pass.pads() {
        source.add_bluestein_tables(pass.len, tables::filter(pass.len, tile.padded()));
    }
    source.add_butterflies(&tile.radices);
    source.add("gpu_common.cl", include_str!("../kernels/gpu_common.cl"));
    stages.iter().enumerate().for_each(|(index, stage)| stage.write(source, index));
    source.add("gpu.cl", include_str!("../kernels/gpu.cl"));
}

/// The statements of the kernel.
fn phases(pass: &Pass, stages: &[Stage], pieces: usize) -> Vec<String> {
    let last = stages.len() - 1;
    let mut has_exchanged = false;
    let mut exchange = |from: &str, to: &str| {
        let one_piece = |piece: usize| {
            let wait =
                if std::mem::replace(&mut has_exchanged, true) { "SYNC_GROUP(); " } else { "" };
            format!("{wait}EXCHANGE(put_{from}, get_{to}, {piece}) ")
        };
        (0..pieces).map(one_piece).collect::<String>()
    };

    let mut phases = Vec::new();
    if stages[0].get.is_some() {
        phases.extend(["load_spread(&call, v SOURCE_ARGUMENTS);".into(), exchange("spread", "0")]);
    } else {
        phases.push("load_0(&call, v SOURCE_ARGUMENTS);".into());
    }
    phases.extend((pass.twiddle == Twiddle::Source).then(|| "twiddle_0(&call, v);".into()));
    phases.extend(pass.pads().then(|| "chirp_0(&call, v, false);".into()));
    for (index, stage) in stages.iter().enumerate() {
        phases.push(format!("butterflies_{index}(&call, v);"));
        if index < last {
            phases.push(match stage.put {
                Some(_) => exchange(&index.to_string(), &(index + 1).to_string()),
                None => format!("filter_{index}(&call, v);"),
            });
        }
    }
    phases.extend(pass.pads().then(|| format!("chirp_{last}(&call, v, true);")));
    phases.extend((pass.twiddle == Twiddle::Sink).then(|| format!("twiddle_{last}(&call, v);")));
    if stages[last].put.is_some() {
        phases.extend([exchange(&last.to_string(), "spread"), "store_spread(&call, v);".into()]);
    } else {
        phases.push(format!("store_{last}(&call, v);"));
    }
    phases
}
