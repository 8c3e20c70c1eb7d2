// Where a channel's values are: in its streams' pages, or else in cells of its draw. Twin: src/twins/draw.rs.

struct Source {
    Channel channel;
    uint kept; // the values that the sketch is made from
    uint tiles;
};

// Values side by side, in words from the start of the pages or of the draws.
struct Tile { uint first, values; };

// A draw takes its cells in one fixed order, from the rarest level down.
const uint CELLS_A_THREAD = (FIELD_STATS_CELLS + THREADS - 1u) / THREADS;
shared uint firstTileOfCell[FIELD_STATS_CELLS];

uint levelOfCell(uint cell) {
    uint level = 0u;
    UNROLL for (uint stride = FIELD_STATS_LEVELS / 2u; stride != 0u; stride /= 2u) {
        if (HEADER.ladder[level + stride - 1u].firstCell > cell) level += stride;
    }
    return level;
}

uint valuesInCell(Channel channel, uint cell) {
    return TALLIES.cellCounts[fieldStatsImplCellCounter(pc.bank.channels, channel.index, cell)];
}

// Takes cells for as long as they fit in the channel's share. That depends on their counts and not on their values.
Source openDraw(Channel channel) {
    uint wholeCells = channel.drawFloor == 0u ? FIELD_STATS_CELLS : HEADER.ladder[channel.drawFloor - 1u].firstCell;
    uint values[CELLS_A_THREAD], offered = 0u, taken = 0u, tiles = 0u, firstCell = THREAD * CELLS_A_THREAD;
    UNROLL for (uint i = 0u; i < CELLS_A_THREAD; i++) {
        values[i] = firstCell + i < wholeCells ? valuesInCell(channel, firstCell + i) : 0u;
        offered += values[i];
    }
    uint reached = scan(offered).before;
    UNROLL for (uint i = 0u; i < CELLS_A_THREAD; i++) {
        reached += values[i];
        if (reached > equalShare()) values[i] = 0u;
        taken += values[i];
        tiles += tilesFor(values[i]);
    }
    Scan allTiles = scan(tiles);
    UNROLL for (uint i = 0u; i < CELLS_A_THREAD; i++) {
        if (firstCell + i < FIELD_STATS_CELLS) firstTileOfCell[firstCell + i] = allTiles.before;
        allTiles.before += tilesFor(values[i]);
    }
    return Source(channel, scan(taken).total, allTiles.total);
}

Source openSource(Channel channel) {
    if (!channel.keepsAll) return openDraw(channel);
    return Source(channel, channel.finite, tilesFor(channel.longestShard) * pc.bank.shards);
}

Tile tileOfDraw(Channel channel, uint tile) {
    uint cell = 0u;
    UNROLL for (uint stride = FIELD_STATS_CELLS / 2u; stride != 0u; stride /= 2u) {
        if (firstTileOfCell[cell + stride] <= tile) cell += stride;
    }
    FieldStatsRung rung = HEADER.ladder[levelOfCell(cell)];
    uint start = (tile - firstTileOfCell[cell]) * TILE_VALUES;
    uint cellStart = channel.index * pc.bank.drawWords + rung.first + (cell - rung.firstCell) * rung.cellRoom;
    return Tile(cellStart + start, min(valuesInCell(channel, cell) - start, TILE_VALUES));
}

// The shards take turns, so the last tiles of the shorter ones are empty.
Tile tileOfPages(Channel channel, uint tile) {
    uint stream = streamOf(channel.index, tile & (pc.bank.shards - 1u)), start = dividedByShards(tile) * TILE_VALUES;
    uint values = STREAMS.stream[stream].counters[FIELD_STATS_FINITE].low;
    if (start >= values) return Tile(0u, 0u);
    uint n = start >> pc.bank.pageBits, tableIndex = n * pc.bank.channels * pc.bank.shards + stream;
    uint page = n < pc.bank.homePages ? tableIndex : FieldWords(pc.bank.pageTable).word[tableIndex] / 2u;
    uint within = start - (n << pc.bank.pageBits);
    return Tile((page << pc.bank.pageBits) + within, min(values - start, TILE_VALUES));
}

Tile tileOf(Channel channel, uint tile) { return channel.keepsAll ? tileOfPages(channel, tile) : tileOfDraw(channel, tile); }

layout(std430, buffer_reference, buffer_reference_align = 16) readonly buffer KeyQuads { uvec4 quad[]; };

// Four keys of a tile, of which the first `count` are there.
struct Quad {
    uvec4 keys;
    uint count;
};
const uint QUADS_A_THREAD = TILE_VALUES / 4u / ROW_THREADS;

Quad loadQuad(Channel channel, Tile tile, uint index) {
    uint start = 4u * index;
    if (start >= tile.values) return Quad(uvec4(0u), 0u);
    KeyQuads keys = KeyQuads(channel.keepsAll ? pc.bank.pages : pc.bank.draws);
    return Quad(keys.quad[(tile.first + start) / 4u], tile.values - start);
}
