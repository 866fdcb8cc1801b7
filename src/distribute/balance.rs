//! Deals weights into bins of nearly equal load. It uses whole numbers only, so every machine deals alike.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// How many weights may be looked at in search of better exchanges. Many weights need few, since they deal evenly.
const EFFORT: usize = 1_000_000;

#[derive(Clone, Default)]
struct Bin {
    load: u64,
    /// Each weight, and its index.
    items: BTreeSet<(u64, usize)>,
}

/// The bin of each weight. They come heaviest first.
pub(super) fn deal(weights: &[u64], count: usize) -> Vec<usize> {
    let mut bins = vec![Bin::default(); count.min(weights.len())];
    let mut lightest: BinaryHeap<_> = (0..bins.len()).map(|at| Reverse((0, at))).collect();
    for (index, &weight) in weights.iter().enumerate() {
        let Some(Reverse((_, at))) = lightest.pop() else { break };
        bins[at].put((weight, index));
        lightest.push(Reverse((bins[at].load, at)));
    }
    // That alone can end a third above the best.
    for _ in 0..EFFORT / weights.len().max(1) {
        if relieve_heaviest(&mut bins).is_none() {
            break;
        }
    }
    let mut bin_of = vec![0; weights.len()];
    for (at, bin) in bins.iter().enumerate() {
        bin.items.iter().for_each(|&(_, index)| bin_of[index] = at);
    }
    bin_of
}

impl Bin {
    fn put(&mut self, item: (u64, usize)) {
        self.load += item.0;
        self.items.insert(item);
    }

    fn take(&mut self, item: (u64, usize)) {
        self.load -= item.0;
        self.items.remove(&item);
    }
}

/// Makes the move or the exchange that most lightens the heaviest bin, if any does.
fn relieve_heaviest(bins: &mut [Bin]) -> Option<()> {
    let from = (0..bins.len()).max_by_key(|&at| bins[at].load)?;
    let heaviest = &bins[from];
    let offers = bins.iter().enumerate().flat_map(|(to, bin)| {
        let gap = heaviest.load - bin.load;
        bin.items.iter().copied().map(Some).chain([None]).flat_map(move |back| {
            let returned = back.map_or(0, |(weight, _)| weight);
            let ideal = (returned + gap / 2, 0);
            let nearest = [heaviest.items.range(..ideal).next_back(), heaviest.items.range(ideal..).next()];
            nearest.into_iter().flatten().map(move |&given| {
                let moved = given.0.saturating_sub(returned);
                (moved.min(gap.saturating_sub(moved)), to, given, back)
            })
        })
    });
    let (_, to, given, back) = offers.filter(|(gain, ..)| *gain > 0).max()?;
    bins[from].take(given);
    bins[to].put(given);
    if let Some(back) = back {
        bins[to].take(back);
        bins[from].put(back);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::deal;

    fn heaviest(weights: &mut [u64], count: usize) -> u64 {
        weights.sort_by(|left, right| right.cmp(left));
        let mut loads = vec![0; count];
        deal(weights, count).into_iter().zip(&*weights).for_each(|(bin, weight)| loads[bin] += weight);
        loads.into_iter().max().unwrap()
    }

    #[test]
    fn exchanges_mend_what_longest_first_gets_wrong() {
        assert_eq!(heaviest(&mut [3, 3, 2, 2, 2], 2), 6);
    }

    #[test]
    fn eight_bins_end_within_a_tenth_of_a_perfect_deal() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            // Eight equal loads, each cut at random, so that the best is known.
            let mut weights = Vec::new();
            for _ in 0..8 {
                let mut cuts: Vec<_> =
                    (0..random.usize(..6)).map(|_| random.u64(..10_000)).chain([0, 10_000]).collect();
                cuts.sort_unstable();
                weights.extend(cuts.windows(2).map(|pair| pair[1] - pair[0]));
            }
            assert!(heaviest(&mut weights, 8) <= 11_000, "seed {seed}: {weights:?}");
        }
    }
}
