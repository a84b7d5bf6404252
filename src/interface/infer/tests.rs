//! Ports are written `inputs > outputs`, with `:width` after any that is wider than a bit.

use stallproof_sim::Port;

use super::*;

impl Interface {
    pub fn of(ports: &str, settings: &str) -> Refusable<Self> {
        let (inputs, outputs) = ports.split_once(" > ").unwrap();
        let side = |text: &str, direction| {
            let ports = text.split(' ').map(|port| port.split_once(':').unwrap_or((port, "1")));
            ports
                .map(|(name, width)| Port {
                    name: name.into(),
                    direction,
                    width: width.parse().unwrap(),
                })
                .collect::<Vec<_>>()
        };
        let mut ports = [side(inputs, Direction::Input), side(outputs, Direction::Output)].concat();
        ports.sort_by(|a, b| a.name.cmp(&b.name));
        infer(
            &Manifest { top: "top".into(), ports, ..Manifest::default() },
            &toml::from_str(settings).unwrap(),
            &[],
        )
    }
}

fn reading(ports: &str, settings: &str) -> String {
    let lines = match Interface::of(ports, settings) {
        Ok(interface) => interface
            .describe()
            .iter()
            .map(|(label, text)| format!("  {label}: {text}\n"))
            .collect(),
        Err(error) => format!("  refused: {}\n", error.message),
    };
    format!("{ports}  {settings}").trim_end().to_owned() + "\n" + &lines
}

#[test]
fn naming_conventions() {
    let conventions = [
        "ACLK ARESETN S_AXIS_TVALID S_AXIS_TDATA:32 S_AXIS_TLAST M_AXIS_TREADY > S_AXIS_TREADY M_AXIS_TVALID M_AXIS_TDATA:32 M_AXIS_TLAST",
        "clk_i rst_ni flush_i testmode_i valid_i data_i ready_i > ready_o valid_o data_o usage_o:3",
        "clk_i rst_ni clr_i wvalid_i wdata_i:8 rready_i > wready_o rvalid_o rdata_o:8 full_o depth_o:8",
        "wclk wrst_n rclk rrst_n winc rinc wdata:8 > wfull rempty rdata:8 awfull arempty",
        "clk srst wr_en rd_en din:8 prog_full_thresh:8 > full almost_full empty valid wr_ack dout:8 data_count:8",
        "clock aclr wrreq rdreq data:8 > full empty q:8 usedw:8",
        "clk reset if_write if_read if_din:8 > if_full_n if_empty_n if_dout:8",
        "clk_i reset_i v_i data_i:8 yumi_i > ready_and_o v_o data_o:8",
        "clock clear ins:8 ins_valid outs_ready > ins_ready outs:8 outs_valid",
        "clk nRst validIn dataIn:8 readyIn sleep_n > readyOut validOut dataOut:8",
        "clk rst_b enq_val enq_msg:8 deq_rdy > enq_rdy deq_val deq_msg:8",
        "clk_a rst_a clk_b rst_b a_vld a_pd:8 b_rdy > a_rdy b_vld b_pd:8",
        "clk rst i_stb i_word:8 i_stall > o_stall o_stb o_word:8",
        "clk rst in_valid in_i:8 in_q:8 in_src:2 in_dst:2 out_ready > in_ready out_valid out_i:8 out_q:8 out_src:2 out_dst:2",
        "clk clk_en rst scan_in cfg_valid left_valid foo:8 right_ready > left_ready right_valid bar:8 scan_out",
    ];
    insta::assert_snapshot!(conventions.map(|ports| reading(ports, "")).join("\n"));
}

#[test]
fn shapes_of_several_streams() {
    let shapes = [
        "clk rst valid_i:4 data_i:32 ready_i > ready_o:4 valid_o data_o:8 idx_o:2",
        "clk rst req_i:2 data_i[0]:8 data_i[1]:8 gnt_i > gnt_o:2 req_o data_o:8",
        "inp_valid_i:2 inp_data_i:16 inp_sel_i oup_ready_i > inp_ready_o:2 oup_valid_o oup_data_o:8",
        "inp_valid_i oup_sel_i oup_ready_i:2 > inp_ready_o oup_valid_o:2",
        "clk s.valid s.data:8 m[0].ready m[1].ready > s.ready m[0].valid m[0].data:8 m[1].valid m[1].data:8",
        "clk a_valid a_data:8 b_valid b_data:4 out_ready > a_ready b_ready out_valid out_data:12",
        "clk s_tvalid:2 s_tdata:16 s_tdest:4 s_tid:2 m_tready:2 > s_tready:2 m_tvalid:2 m_tdata:16 m_tdest:2 m_tid:4",
        "clk s_awvalid s_awaddr:8 m_awready m_bvalid m_bresp:2 s_bready > s_awready m_awvalid m_awaddr:8 m_bready s_bvalid s_bresp:2",
        "clk s_tvalid s_tdata:8 s_tlast m_tready > s_tready m_tvalid m_tdata:32 m_tkeep:4 m_tlast",
        "clk enq_valid enq_bits_a_valid enq_bits_b:8 deq_ready > enq_ready deq_valid deq_bits_a_valid deq_bits_b:8",
        "clk valid_i sel_valid_i sel_i:2 ready_i:2 > ready_o sel_ready_o valid_o:2",
        "clk valid_i:33 ready_i > ready_o:33 valid_o",
    ];
    insta::assert_snapshot!(shapes.map(|ports| reading(ports, "")).join("\n"));
}

#[test]
fn a_transforms_payload_goes_with_its_own_stream() {
    let shapes = [
        // Each header has a slice of a field that lacks its stem.
        "clk s_hdr_valid:2 s_kind:8 s_body_valid:2 s_body_data:16 s_body_last:2 m_ready > s_hdr_ready:2 s_body_ready:2 m_valid m_data:8",
        "clk s_valid s_data:8 s_user m_ready > s_ready m_valid m_data:8 ctl_valid ctl_user",
        "clk i_fetch_valid i_fetch_pc:8 i_dma_ready > o_fetch_ready o_fetch_pc:8 o_dma_valid o_dma_data:8",
    ];
    insta::assert_snapshot!(shapes.map(|ports| reading(ports, "kind = 'transform'")).join("\n"));
}

#[test]
fn what_only_looks_like_a_merge_or_a_slice_is_refused() {
    let refusal = |ports: &str| Interface::of(ports, "").err().map(|refused| refused.reason);
    let arbiter = "Clk Rst In_Req:4 Out_Ready > Out_Grant:4 Out_Valid";
    assert_eq!(refusal(arbiter), Some(Refusal::NoHandshake));
    let axi3 = |length| {
        format!(
            "clk s_awvalid s_awaddr:8 s_awlen:{length} s_wvalid s_wdata:8 s_wid m_awready m_wready > s_awready s_wready m_awvalid m_awaddr:8 m_awlen:4 m_wvalid m_wdata:8 m_wid"
        )
    };
    assert_eq!([4, 8].map(|length| refusal(&axi3(length))), [None, Some(Refusal::UnsupportedBus)]);
}

#[test]
fn a_threshold_is_no_operand() {
    let ports = "clk i_wr i_rd i_data:8 i_threshold:4 > o_full o_empty o_data:8 o_int";
    assert!(Interface::of(ports, "").unwrap().possible_operands.is_empty());
}

#[test]
fn a_weak_reading_is_in_doubt() {
    let doubt = |ports, settings| Interface::of(ports, settings).unwrap().doubt.unwrap_or_default();
    let busy = "clk valid_i data_i:8 ready_i > busy_o valid_o data_o:8";
    assert!(doubt(busy, "").ends_with("--port in_valid=valid_i --port 'in_ready=!busy_o'"));
    assert_eq!(doubt(busy, "ports = { in_ready = '!busy_o' }"), "");
    let lone = "clk in_valid in_data:8 out_ready resp_valid > in_ready out_valid out_data:8";
    assert!(doubt(lone, "").ends_with("--tie resp_valid=0"));
    assert_eq!(doubt(lone, "tie = { resp_valid = 0 }"), "");
}

#[test]
fn doubts_are_refused_and_flags_settle_them() {
    const TWO_INPUTS: &str = "clk rst a_valid a_data:8 b_valid b_data:8 out_ready > a_ready b_ready out_valid out_data:8";
    const TWO_PAYLOADS: &str = "clk rst in_valid x:8 y:8 out_ready > in_ready out_valid z:8";
    const STRAY: &str = "clk rst s_valid s_data:8 mode_i m_ready > s_ready m_valid m_data:8 mode_o";
    const ODD_NAMES: &str = "phi go x:8 eat > jam dry z:8";
    let cases = [
        (TWO_INPUTS, ""),
        (TWO_INPUTS, "ports = { in_valid = 'b_valid', in_ready = 'b_ready' }"),
        (TWO_PAYLOADS, ""),
        (TWO_PAYLOADS, "ports = { in_data = 'y' }"),
        (STRAY, ""),
        (STRAY, "ignore = ['mode_o']"),
        (STRAY, "ignore = ['mod_i']"),
        (STRAY, "tie = { mode_i = 2 }"),
        (STRAY, "ports = { in_ready = 'm_ready' }"),
        ("clk in_valid in_data:8 in_tag:4 out_ready > in_ready out_valid out_data:8 out_id:4", ""),
        (ODD_NAMES, ""),
        (
            ODD_NAMES,
            "ports = { in_valid = 'go', in_ready = '!jam', out_valid = '!dry', out_ready = 'eat' }",
        ),
        (
            ODD_NAMES,
            "ports = { clock = 'phi', in_valid = 'go', in_ready = '!jam', out_valid = '!dry', out_ready = 'eat' }",
        ),
        ("clk rst valid_i:4 data_i:32 ready_i > ready_o:4 valid_o data_o:8", ""),
        ("clk rst in_valid in_data:32 out_ready > in_ready out_valid out_data:8", ""),
        ("clk rst in_valid in_data:65537 out_ready > in_ready out_valid out_data:65537", ""),
    ];
    insta::assert_snapshot!(cases.map(|(ports, settings)| reading(ports, settings)).join("\n"));
}
