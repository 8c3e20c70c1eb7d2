use field_rng::{bits, philox};

/// The Philox authors' own test vectors: counter, key and output.
pub(crate) const VECTORS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([!0; 4], [!0; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

#[test]
fn philox_gives_the_published_words() {
    for (counter, key, words) in VECTORS {
        assert_eq!(philox(counter, key), words);
    }
}

#[test]
fn seed_stream_and_index_fill_the_key_and_counter() {
    assert_eq!(bits(0x299f31d0_a4093822, 0x03707344_13198a2e, 0x85a308d3_243f6a88), VECTORS[2].2);
}
