use field_core::{Format, Result};
use field_testkit::TestGpu;

#[test]
fn any_range_of_rows_goes_in_and_out_across_slices() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (image, mut model) = (gpu.image("volume", [3, 4, 3], Format::Rg8ui).zeroed()?, [[0_u8; 2]; 36]);
    for (round, (start, end)) in
        (1..).zip((0..=12).flat_map(|start| (start..=12).map(move |end| (start, end))))
    {
        (3 * start..3 * end).for_each(|texel| model[texel] = [round, texel as u8]);
        image.write(start, &model[3 * start..3 * end])?;
        // Some writes wait together for the next read.
        if round % 3 == 0 {
            assert_eq!(image.read::<[u8; 2]>(&mut gpu, ..)?, model);
            assert_eq!(image.read::<[u8; 2]>(&mut gpu, start..end)?, model[3 * start..3 * end]);
        }
    }
    Ok(())
}

#[test]
fn an_image_of_more_than_one_staging_block_arrives_whole() -> Result<()> {
    // A row does not divide the 64 MiB of a block, which holds 4,194 of them.
    const WIDTH: u32 = 4_000;
    let mut gpu = TestGpu::new();
    for height in [4_194, 4_195] {
        let texels = Vec::from_iter(0..WIDTH * height);
        let image = gpu.image("large", [WIDTH, height], Format::R32ui).filled(&texels)?;
        assert!(image.read::<u32>(&mut gpu, ..)? == texels);
        let frame = gpu.frame()?;
        let read = image.read_async::<u32>(frame.recorder(), ..)?;
        frame.submit()?;
        assert!(read.wait(&mut gpu)? == texels);
    }
    Ok(())
}

#[test]
fn writes_clears_copies_and_reads_keep_their_order_with_frames_in_flight() -> Result<()> {
    let mut gpu = TestGpu::new();
    let image = |name| gpu.image(name, [64, 64], Format::R32f).zeroed();
    let (source, copy, mut reads) = (image("source")?, image("copy")?, Vec::new());
    for step in 0..8 {
        source.write(0, &[step as f32; 4096])?;
        let frame = gpu.frame()?;
        copy.record_copy_from(frame.recorder(), &source)?;
        source.record_clear(frame.recorder(), [-1.0; 4])?;
        reads.push([
            copy.read_async::<f32>(frame.recorder(), 63..)?,
            source.read_async(frame.recorder(), ..1)?,
        ]);
        frame.submit()?;
    }
    for (step, [copied, cleared]) in reads.into_iter().enumerate() {
        assert_eq!([copied.wait(&mut gpu)?, cleared.wait(&mut gpu)?], [[step as f32; 64], [-1.0; 64]]);
    }
    Ok(())
}

#[test]
fn wrong_sizes_and_types_name_the_image() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (image, start) = (gpu.image("mine", [2, 2], Format::Rgba8).zeroed()?, |size: &[u32]| {
        gpu.image("mine", size, Format::R8)
    });
    for (result, cause) in [
        (start(&[4]).zeroed().map(drop), "2 or 3 sides"),
        (start(&[4, 0]).zeroed().map(drop), "4 by 0"),
        (start(&[1 << 20, 1]).zeroed().map(drop), "each side"),
        (start(&[2, 2]).filled(&[0_u8; 5]).map(drop), "4 bytes, not 5"),
        (image.write(0, &[0_u16; 8]), "u16"),
        (image.write(0, &[0_u8; 7]), "whole rows"),
        (image.write(2, &[0_u8; 8]), "2..3"),
        (image.read::<u8>(&mut gpu, 1..5).map(drop), "1..5"),
    ] {
        let refusal = result.unwrap_err().to_string();
        assert!(refusal.contains("\"mine\"") && refusal.contains(cause), "{refusal}");
    }
    Ok(())
}
