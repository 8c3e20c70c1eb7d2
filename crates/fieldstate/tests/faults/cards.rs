//! Memory types that the device at hand may not have, and formats that it may not lack.

use field_testkit::{Card, Interposer};
use fieldstate::ash::vk::{FormatFeatureFlags as Features, MemoryPropertyFlags as Flags};
use fieldstate::{Draw, Error, Format, Kernel, Result, Source};

use crate::scenarios::*;
use crate::sweep::run;

const MIB: usize = 1 << 20;

#[test]
fn every_scenario_is_right_on_every_card() -> Result<()> {
    for card in [Card::SmallWindow, Card::NonCoherent] {
        let interposer = Interposer::new(card);
        for scenario in [
            buffers,
            kernels_and_slots,
            draws,
            images,
            probe,
            stats,
            pool,
            guard,
            inspection,
            sorting,
            neighbours,
        ] {
            run(&interposer, interposer.open()?, scenario)?;
        }
        interposer.assert_clean();
    }
    Ok(())
}

#[test]
fn hosted_buffers_leave_half_of_a_small_window_and_then_are_staged() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    let mut gpu = interposer.open()?;
    let data = vec![7_u8; 50 * MIB];
    let buffers = (0..3).map(|_| gpu.buffer("state").hosted(&data)).collect::<Result<Vec<_>>>()?;
    let flags: Vec<_> = buffers.iter().map(|buffer| buffer.placement().flags).collect();
    assert!(flags[1].contains(Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE), "{flags:?}");
    assert_eq!(flags[2], Flags::DEVICE_LOCAL);
    assert!(interposer.heap_bytes()[2] <= 128 * MIB as u64);
    let too_large = gpu.buffer("too large").zero_init::<u8>(2010 * MIB);
    assert!(matches!(too_large, Err(Error::OutOfMemory(_) | Error::Unsupported(_))), "{too_large:?}");
    for buffer in buffers {
        buffer.write(50 * MIB - 1, &[8])?;
        assert_eq!(buffer.read(&mut gpu, 50 * MIB - 2..)?, [7, 8]);
    }
    drop(gpu);
    interposer.assert_clean();
    Ok(())
}

#[test]
fn state_on_an_integrated_gpu_goes_on_into_system_memory() -> Result<()> {
    let interposer = Interposer::new(Card::Integrated);
    let mut gpu = interposer.open()?;
    assert_eq!(gpu.memory().state_capacity(), (64 + 2048) * MIB as u64);
    let own = gpu.buffer("own").zero_init::<u8>(40 * MIB)?;
    let beyond = gpu.buffer("beyond").zero_init::<u8>(40 * MIB)?;
    let hosted = gpu.buffer("hosted").hosted(&vec![0_u8; 40 * MIB])?;
    for (buffer, is_local) in [(own, true), (beyond, false), (hosted, false)] {
        assert_eq!(buffer.placement().flags.contains(Flags::DEVICE_LOCAL), is_local, "{buffer:?}");
        buffer.write(40 * MIB - 1, &[8])?;
        assert_eq!(buffer.read(&mut gpu, 40 * MIB - 2..)?, [0, 8]);
    }
    drop(gpu);
    interposer.assert_clean();
    Ok(())
}

#[test]
fn what_a_device_cannot_do_with_a_format_is_named_before_any_step() -> Result<()> {
    let interposer = Interposer::new(Card::Integrated);
    let gpu = interposer.open()?;
    let source = |text: &str| Source::text("shader", format!("#version 450\n{text}"));
    let use_in_every_way = || {
        let image = gpu.image("heat", [4, 4], Format::R32f).mips().zeroed()?;
        let storing = source("layout(r32f) uniform image2D it; void main() {}");
        Kernel::glsl(storing).build(&gpu)?.bind("it", &image)?;
        let fragment = source("layout(location = 0) out vec4 colour; void main() { colour = vec4(1); }");
        Draw::covering(fragment).into_images(Format::R32f).build(&gpu).map(drop)
    };
    use_in_every_way()?;
    for (feature, phrases) in [
        (Features::SAMPLED_IMAGE, ["heat", "lacks"]),
        (Features::BLIT_DST, ["heat", "cannot make mip levels"]),
        (Features::STORAGE_IMAGE, ["heat", "cannot use as a storage image"]),
        (Features::COLOR_ATTACHMENT, ["shader", "cannot draw into"]),
        (Features::COLOR_ATTACHMENT_BLEND, ["shader", "cannot blend"]),
    ] {
        interposer.withhold(feature);
        let refusal = use_in_every_way().unwrap_err().to_string();
        assert!(refusal.contains("r32f") && phrases.iter().all(|it| refusal.contains(it)), "{refusal}");
    }

    interposer.withhold(Features::SAMPLED_IMAGE_FILTER_LINEAR);
    let image = gpu.image("heat", [4, 4], Format::R32f).zeroed()?;
    let mut sampling = Kernel::glsl(source("uniform sampler2D it; void main() {}")).build(&gpu)?;
    let refusal = sampling.bind("it", &image).unwrap_err().to_string();
    assert!(refusal.contains("`heat` is r32f") && refusal.contains("cannot filter"), "{refusal}");
    drop((image, sampling, gpu));
    interposer.assert_clean();
    Ok(())
}
