use field_core::Result;
use field_pool::{Births, Pool};
use field_testkit::TestGpu;

use crate::model::Churn;
use crate::{counts, living};

#[test]
fn a_restored_pool_goes_on_like_the_one_that_was_saved() -> Result<()> {
    let run = |saved: Option<&[u8]>| -> Result<_> {
        let mut gpu = TestGpu::new();
        let pool = Pool::builder(9000).build(&gpu)?;
        let mut churn = Churn::new(&gpu, &pool)?;
        for births in if saved.is_some() { [5, 6, 7] } else { [10_000, 900, 800] } {
            drop(churn.step(&mut gpu, births)?);
        }
        let waiting = pool.spawn(Births::new(3))?;
        if let Some(saved) = saved {
            pool.restore(saved)?;
            assert!(waiting.poll().unwrap_err().to_string().contains("cancelled"));
        }
        let halfway = pool.save(&mut gpu)?;
        for births in [700, 3000] {
            drop(churn.step(&mut gpu, births)?);
        }
        Ok((halfway, living(&mut gpu, &pool)?, counts(pool.read(&mut gpu)?)))
    };
    let first = run(None)?;
    assert_eq!((first.0.len(), first.2[1] + first.2[3]), (4 * 9000 + 40, 15_403));
    assert!(run(Some(&first.0))? == first);
    Ok(())
}

#[test]
fn of_a_reset_and_a_restore_the_later_wins() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(40).build(&gpu)?;
    let new = pool.save(&mut gpu)?;
    pool.spawn(Births::new(50))?;
    let full = pool.save(&mut gpu)?;

    pool.restore(&full)?;
    pool.spawn(Births::new(1))?;
    pool.reset()?;
    assert_eq!(pool.save(&mut gpu)?, new);
    pool.reset()?;
    pool.restore(&full)?;
    assert_eq!(counts(pool.read(&mut gpu)?), [40, 40, 0, 10]);
    Ok(())
}

#[test]
fn damaged_bytes_are_refused_and_change_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(10).build(&gpu)?;
    pool.spawn(Births::new(4))?;
    let saved = pool.save(&mut gpu)?;
    pool.spawn(Births::new(1))?;

    for length in 0..saved.len() {
        assert!(pool.restore(&saved[..length]).is_err(), "{length}");
    }
    let flipped = |at: usize| saved.iter().enumerate().map(|(i, byte)| byte ^ u8::from(i == at)).collect();
    for (bytes, words) in [
        (flipped(0), "not a saved pool"),
        (flipped(8), "capacity 11, and now has 10"),
        (flipped(16), "damaged"),
        (flipped(40), "damaged"),
        ([&saved[..], &[0]].concat(), "wrong length"),
    ] {
        let message = pool.restore(&bytes).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(counts(pool.read(&mut gpu)?), [5, 5, 0, 0]);
    Ok(())
}
