use std::hint::black_box;

#[inline(never)]
fn to_mono(stereo: &[f32], mono: &mut [f32]) {
    for (frame, out) in stereo.chunks(2).zip(mono) {
        *out = (frame[0] + frame[1]) / 2.0;
    }
}

fn main() {
    let stereo = vec![0.5; 8192];
    let mut mono = vec![0.0; 4096];
    let blocks = std::env::args().nth(1).map_or(1000, |count| count.parse().unwrap());
    for _ in 0..blocks {
        to_mono(black_box(&stereo), &mut mono);
    }
    println!("{}", mono[0]);
}
