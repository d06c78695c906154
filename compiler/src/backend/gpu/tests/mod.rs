//! What the shaders of some everyday kernels cost, which no driver in software can show.

mod machine;

use kernelrt::spec::Shader;
use rustc_hash::FxHashMap;

use self::machine::{Counts, Machine, RUBBISH};
use super::memory::Memory;
use super::{Survey, scheduled};
use crate::check::Floats;
use crate::program::Program;
use crate::source::Sources;
use crate::{shaders, signature};

struct Run {
    entry_point: String,
    workgroups: u64,
    counts: Counts,
    /// The words of the last argument.
    result: Vec<u32>,
}

/// Calls the one loop of a kernel on dense arrays, as `docs/shaders.md` says. Without inputs it only finds the launch.
fn run(text: &str, positions: u32, sizes: &[usize], inputs: &[&[u32]]) -> Run {
    run_with(true, text, positions, sizes, inputs)
}

fn run_with(has_subgroups: bool, text: &str, positions: u32, sizes: &[usize], inputs: &[&[u32]]) -> Run {
    let (mut sources, errors) = (Sources::default(), &mut Vec::new());
    let program = Program::load(&mut sources, "k.k".as_ref(), &mut |_| Ok(text.into())).unwrap();
    let export = signature::resolve(&program, errors).remove(0);
    let (signature, instance) = (&export.signature, &export.instances[0]);
    let function = shaders::prepared(&program, signature, instance, Floats::Single, errors).unwrap();
    let (interface, bodies) = scheduled(&Survey::of(&function), signature, &instance.dtypes);
    let mut launches = bodies.iter().flat_map(|body| body.launches.iter().map(move |launch| (body, launch)));
    let (body, launch) = launches.find(|(_, it)| it.rules.when.evaluate(positions, sizes).unwrap() > 0).unwrap();
    let rules = launch.rules.at(positions, sizes).unwrap();
    let (entry_point, workgroups) = (launch.entry_points[0].clone(), rules.workgroups);
    if inputs.is_empty() {
        return Run { entry_point, workgroups, counts: Counts::default(), result: Vec::new() };
    }

    let constants = Vec::from_iter(interface.constants().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    let scratch = vec![RUBBISH; (rules.work_bytes as usize - Shader::STATUS_BYTES as usize) / 4];
    let mut memories = FxHashMap::from_iter([
        (Memory::Status, vec![0; 8]),
        (Memory::Scratch, scratch),
        (Memory::Constants, constants),
    ]);
    let mut block = vec![1, 1, 1, positions, rules.work_bytes as u32];
    block.extend(sizes.iter().map(|&size| size as u32));
    for (n, argument) in signature.arguments.iter().enumerate() {
        let elements = |axes: &[usize]| axes.iter().map(|&axis| sizes[axis] as u32).product::<u32>();
        block.extend([0, 0, 0, 0, elements(&argument.core) * u32::from(argument.outer)]);
        block.extend((1..=argument.core.len()).map(|later| elements(&argument.core[later..])));
        let words = ((elements(&argument.core) * positions) as usize * instance.dtypes[n].size()).div_ceil(4);
        memories.insert(Memory::Argument(n), inputs.get(n).map_or(vec![RUBBISH; words], |input| input.to_vec()));
    }
    let (function, lanes) = (&body.scheduled.function, launch.workgroup_size as usize);
    let mut machine =
        Machine { interface: &interface, function, lanes, has_subgroups, memories, counts: Counts::default() };
    for pass in 0..rules.passes as u32 {
        let own = [0, pass, 0, workgroups as u32, 0, 0, 1, 0, 0];
        machine.memories.insert(Memory::Parameters, [&block[..], &own].concat());
        machine.dispatch(workgroups as u32);
    }
    assert_eq!(machine.memories[&Memory::Status], [0; 8], "the call failed");
    let result = machine.memories.remove(&Memory::Argument(signature.arguments.len() - 1)).unwrap();
    Run { entry_point, workgroups, counts: machine.counts, result }
}

/// Below `limit`, in no order.
fn numbers(count: usize, limit: u32) -> Vec<u32> {
    (1..=count as u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 7) % limit).collect()
}

fn as_floats(numbers: &[u32]) -> Vec<u32> {
    numbers.iter().map(|&number| (number as f32).to_bits()).collect()
}

fn product(a: &[u32], b: &[u32], [rows, depth, columns]: [usize; 3]) -> Vec<u32> {
    let total = |n: usize| (0..depth).map(|k| a[n / columns * depth + k] * b[k * columns + n % columns]).sum();
    (0..rows * columns).map(total).collect()
}

const MATMUL: &str = "kernel f(a: M * K * float32, b: K * N * float32) -> M * N * float32:\n    return a @ b\n";

#[test]
fn a_product_loads_three_times_for_128_multiply_adds() {
    let (sizes, a, b) = ([256, 32, 256], numbers(256 * 32, 9), numbers(32 * 256, 7));
    let Run { counts, result, .. } = run(MATMUL, 1, &sizes, &[&as_floats(&a), &as_floats(&b)]);
    assert_eq!(result, as_floats(&product(&a, &b, sizes)));
    assert_eq!((counts.multiply_adds, counts.stores, counts.invocations), (256 * 32 * 256, 256 * 256, 8 * 256));
    assert_eq!((counts.loads, counts.near_loads), (3 * counts.multiply_adds / 128, 3 * counts.multiply_adds / 32));
}

#[test]
fn a_layer_has_its_positions_as_rows_and_its_activation_fused() {
    let text = "kernel f(x: ... * K * float32, w: K * N * float32) -> ... * N * float32:\n    return maximum(x @ w - 200, 0)\n";
    let (x, w) = (numbers(70 * 19, 9), numbers(19 * 65, 7));
    let Run { entry_point, counts, result, .. } = run(text, 70, &[19, 65], &[&as_floats(&x), &as_floats(&w)]);
    assert_eq!(
        result,
        as_floats(&Vec::from_iter(product(&x, &w, [70, 19, 65]).iter().map(|it| it.saturating_sub(200))))
    );
    assert_eq!((&*entry_point, counts.loads, counts.stores), ("tiles", 2 * (128 + 64) * 32, 70 * 65));
}

#[test]
fn a_convolution_is_tiled_over_its_channels() {
    let text = "
kernel f(x: W * C * int32, w: K * C * D * int32) -> (W - K + 1) * D * int32:
    y = zeros((W - K + 1, D), int32)
    for i in range(W - K + 1):
        for d in range(D):
            for k in range(K):
                for c in range(C):
                    y[i, d] += x[i + k, c] * w[k, c, d]
    return y
";
    let (x, w) = (numbers(258 * 2, 9), numbers(3 * 2 * 256, 7));
    let Run { counts, result, .. } = run(text, 1, &[258, 2, 3, 256, 256], &[&x, &w]);
    let patches = Vec::from_iter((0..256).flat_map(|i| &x[2 * i..][..6]).copied());
    assert_eq!(result, product(&patches, &w, [256, 6, 256]));
    // Each of 8 tiles fills a stage for each tap. It also loads the zeros that it starts from.
    assert_eq!(counts.loads, 8 * 3 * (128 + 64) * 16 + 256 * 256);
}

#[test]
fn launches_follow_the_work() {
    let workgroups = |size| run(MATMUL, 1, &[size; 3], &[]).workgroups;
    assert!(workgroups(15) == 1 && workgroups(127) >= 64 && workgroups(511) == 4 * 8);
    let sum = "kernel f(x: ... * N * float32) -> ... * float32:\n    return sum(x)\n";
    let calls = [(1000, 8, "each"), (1000, 100, "small_group"), (1000, 1 << 20, "group"), (1, 1 << 20, "spread")];
    calls
        .into_iter()
        .for_each(|(positions, size, name)| assert_eq!(run(sum, positions, &[size], &[]).entry_point, name));
}

#[test]
fn softmax_keeps_a_short_row_in_registers() {
    let softmax =
        "kernel f(x: ... * N * float32) -> ... * N * float32:\n    e = exp(x - max(x))\n    return e / sum(e)\n";
    for (size, loads, lanes) in [(200, 256, 32), (1024, 1024, 128), (3072, 3 * 3072, 256)] {
        let Run { counts, result, .. } = run(softmax, 2, &[size], &[&vec![0; 2 * size]]);
        assert_eq!(result, vec![(1.0 / size as f32).to_bits(); 2 * size]);
        assert_eq!(
            (counts.scratch, counts.loads, counts.stores, counts.invocations),
            (0, 2 * loads, 2 * size, 2 * lanes)
        );
    }
}

#[test]
fn totals_are_the_same_with_subgroups_and_take_fewer_loads() {
    let text = "
kernel f(x: N * int32) -> 6 * int64:
    y, z = float32(x), where(x == 7, float32(nan), float32(x))
    return [sum(int64(x) << 33), min(int8(x)), any(x == 7), int64(max(-y * y - 1)), int64(sum(y)), isnan(min(z)) & isnan(max(z))]
";
    let x = Vec::from_iter(numbers(1500, 200).iter().map(|&n| n as i32 - 120));
    let (sum, words) = (x.iter().map(|&n| i64::from(n)).sum::<i64>(), Vec::from_iter(x.iter().map(|&n| n as u32)));
    let wanted = [sum << 33, -120, 1, -1, sum, 1].map(|total| [total as u32, (total >> 32) as u32]);
    let [with, without] = [true, false].map(|has_subgroups| run_with(has_subgroups, text, 1, &[1500, 6], &[&words]));
    assert!(with.result == wanted.as_flattened() && without.result == with.result, "{:?}", with.result);
    assert!(with.counts.near_loads < without.counts.near_loads, "{:?} {:?}", with.counts, without.counts);
}

#[test]
fn a_few_long_columns_or_rows_are_split_among_all_invocations() {
    let text = |axis, kept| {
        format!("kernel f(m: R * C * uint32) -> {kept} * uint32:\n    return sum(m, {axis}, dtype=uint32)\n")
    };
    let m = numbers(120_000, 999);
    for columns in [3, 200] {
        let Run { counts, result, workgroups, .. } = run(&text(0, "C"), 1, &[m.len() / columns, columns], &[&m]);
        assert_eq!(result, Vec::from_iter((0..columns).map(|column| m[column..].iter().step_by(columns).sum::<u32>())));
        assert!(workgroups > 4 && counts.invocations + columns > 256 * workgroups as usize, "{counts:?}");
    }
    let Run { counts, result, .. } = run(&text(1, "R"), 1, &[2, 60_000], &[&m]);
    assert_eq!(result, Vec::from_iter(m.chunks(60_000).map(|row| row.iter().sum::<u32>())));
    assert!(counts.invocations > 1024, "{counts:?}");
}

#[test]
fn rows_of_a_matrix_are_kept_in_registers_too() {
    let text = "
kernel f(x: R * C * float32) -> R * C * float32:
    e = exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)
";
    let Run { counts, result, workgroups, .. } = run(text, 1, &[5, 512], &[&vec![0; 5 * 512]]);
    assert_eq!(result, vec![(1f32 / 512.0).to_bits(); 5 * 512]);
    assert_eq!((workgroups, counts.scratch, counts.loads, counts.stores), (5, 0, 5 * 512, 5 * 512));
}

#[test]
fn a_blur_shares_the_loads_of_four_rows() {
    let blur = "
kernel f(image: H * W * uint32) -> (H - 2) * (W - 2) * uint32:
    across = image[:, :-2] + 2 * image[:, 1:-1] + image[:, 2:]
    return across[:-2] + 2 * across[1:-1] + across[2:]
";
    let image = numbers(83 * 130, 999);
    let Run { counts, result, .. } = run(blur, 1, &[83, 130, 81, 128], &[&image]);
    let tap =
        |n: usize, k: usize| [1, 2, 1][k / 3] * [1, 2, 1][k % 3] * image[(n / 128 + k / 3) * 130 + n % 128 + k % 3];
    assert!(result == Vec::from_iter((0..81 * 128).map(|n| (0..9).map(|k| tap(n, k)).sum::<u32>())));
    assert_eq!((counts.scratch, counts.loads, counts.stores), (0, (20 * 18 + 9) * 128, 81 * 128));
}

#[test]
fn a_scan_takes_two_dispatches_and_stores_only_its_result() {
    let (text, x) =
        ("kernel f(x: N * uint32) -> N * uint32:\n    return cumsum(x, dtype=uint32)\n", numbers(30_001, 999));
    let Run { counts, result, workgroups, .. } = run(text, 1, &[x.len()], &[&x]);
    assert_eq!(result, Vec::from_iter(x.iter().scan(0, |sum, x| Some(*sum + x).inspect(|next| *sum = *next))));
    assert!(workgroups > 1 && counts.dispatches == 2 && counts.invocations >= 1024, "{counts:?}");
    assert!(counts.stores < x.len() + 100 && counts.loads < 3 * x.len() + 100, "{counts:?}");
}

#[test]
fn running_sums_of_floats_never_fall() {
    let text = "kernel f(x: N * float32) -> N * float32:\n    return cumsum(x)\n";
    let terms = numbers(30_001, 1 << 20).into_iter().map(|n| if n % 4 == 0 { n as f32 / 3.0 } else { 0.0 });
    let result = run(text, 1, &[30_001], &[&Vec::from_iter(terms.clone().map(f32::to_bits))]).result;
    assert!(result.is_sorted());
    let exact: f64 = terms.map(f64::from).sum();
    assert!((f64::from(f32::from_bits(result[30_000])) / exact - 1.0).abs() < 4e-7);
}

#[test]
fn a_mask_keeps_the_order() {
    let text = "kernel f(x: N * uint32) -> N * uint32:\n    y, kept = zeros(N, uint32), x[x > 5]\n    y[: len(kept)] = kept\n    return y\n";
    for x in [numbers(700, 9), numbers(20_000, 9)] {
        let (Run { counts, result, .. }, mut kept) = (run(text, 1, &[x.len()], &[&x]), x.clone());
        kept.retain(|&number| number > 5);
        kept.resize(x.len(), 0);
        assert!(result == kept && counts.invocations >= 64, "{counts:?}");
    }
}

#[test]
fn a_sort_takes_a_dispatch_for_each_level() {
    let text = "kernel f(x: N * uint32) -> N * uint32:\n    return uint32(argsort(x))\n";
    let sorts = |size: usize| {
        let (x, mut order) = (numbers(size, 50), Vec::from_iter(0..size as u32));
        let run = run(text, 1, &[size], &[&x]);
        order.sort_by_key(|&at| x[at as usize]);
        assert!(run.result == order);
        run.counts
    };
    let short = sorts(300);
    assert_eq!((short.scratch, short.dispatches), (0, 1));
    let long = sorts(8001);
    assert!(long.dispatches > 10 && long.dispatches < 20 && long.invocations >= 1000, "{long:?}");
}

#[test]
fn a_histogram_gathers_in_each_workgroup() {
    let text = "kernel f(x: N * uint32) -> 600 * int64:\n    n = zeros(600, int64)\n    for v in x:\n        n[v] += -(1 << 31)\n    return n\n";
    let x = numbers(60_000, 520);
    let Run { counts, result, workgroups, .. } = run(text, 1, &[x.len(), 600], &[&x]);
    let count = |bin| x.iter().filter(|&&number| number == bin).count() as i64 * -(1 << 31);
    assert!(result == Vec::from_iter((0..600).map(count).flat_map(|total| [total as u32, (total >> 32) as u32])));
    assert!(workgroups > 1 && counts.atomics < x.len() / 3, "{counts:?}");
}

#[test]
fn the_last_store_of_a_scatter_stays() {
    let text = "kernel f(at: N * uint32) -> 50 * uint32:\n    y = zeros(50, uint32)\n    y[at] = uint32(arange(N))\n    return y\n";
    let at = numbers(2000, 50);
    let Run { counts, result, .. } = run(text, 1, &[at.len(), 50], &[&at]);
    assert_eq!(result, Vec::from_iter((0..50).map(|item| at.iter().rposition(|&it| it == item).unwrap() as u32)));
    assert_eq!(counts.invocations, 256);
}

#[test]
fn a_scatter_by_two_indices_is_shared_too() {
    let text = "
kernel f(i: N * uint32, j: N * uint32) -> R * C * uint32:
    y = zeros((R, C), uint32)
    y[i, j] = uint32(arange(N))
    return y
";
    let at = numbers(1100, 50);
    let [i, j] = [Vec::from_iter(at.iter().map(|it| it / 10)), Vec::from_iter(at.iter().map(|it| it % 10))];
    let Run { counts, result, .. } = run(text, 1, &[at.len(), 5, 10], &[&i, &j]);
    assert_eq!(result, Vec::from_iter((0..50).map(|item| at.iter().rposition(|&it| it == item).unwrap() as u32)));
    assert_eq!(counts.invocations, 256);
}

#[test]
fn a_fourier_transform_shares_each_pass() {
    let text = "kernel f(x: N * float32) -> N * float32:\n    return fft.fft(x).imag\n";
    let x = numbers(2 * 4 * 5 * 7, 9);
    let Run { counts, result, .. } = run(text, 1, &[x.len()], &[&as_floats(&x)]);
    for (k, found) in result.into_iter().enumerate() {
        let angle = |j: usize| -std::f64::consts::TAU * (j * k) as f64 / x.len() as f64;
        let wanted: f64 = x.iter().enumerate().map(|(j, &x)| f64::from(x) * angle(j).sin()).sum();
        assert!((f64::from(f32::from_bits(found)) - wanted).abs() < 2e-4, "{k}: {wanted}");
    }
    assert!(counts.invocations >= 64 && counts.scratch == 0, "{counts:?}");
}

#[test]
fn comparisons_with_nan_do_not_depend_on_the_gpu() {
    let tests = ["x < y", "x <= y", "x == y", "x != y", "not x >= y", "isnan(maximum(x, y))", "isnan(exp(x) + log(y))"];
    let bits = Vec::from_iter(tests.iter().zip(0..).map(|(test, n)| format!("uint32({test}) << {n}"))).join(" | ");
    let text = format!("kernel f(x: ... * float32, y: ... * float32) -> ... * uint32:\n    return {bits}\n");
    let [x, y] = [[f32::NAN, 1.0, f32::NAN, 1.0], [1.0, f32::NAN, f32::NAN, 2.0]].map(|row| row.map(f32::to_bits));
    assert_eq!(run(&text, 4, &[], &[&x, &y]).result, [0b1111000, 0b1111000, 0b1111000, 0b0011011]);
}
